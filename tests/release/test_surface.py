"""A program written against release 4f8b7e1 keeps working: the surface may grow, and nothing may leave it."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_nothing_has_left_the_public_surface():
    released = set((HERE / "surface.txt").read_text().splitlines())
    done = subprocess.run(
        [sys.executable, HERE / "surface.py", HERE.parents[1]], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert {fact.split()[0] for fact in released} >= {"route", "command", "setting", "policy", "python"}
    assert sorted(released - set(done.stdout.splitlines())) == []
