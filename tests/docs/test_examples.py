"""The README's and the quickstart's examples, as a newcomer would paste them, on the default judge."""

import re
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support.programs import wait_until

ROOT = Path(__file__).parents[2]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.server
@pytest.mark.models
def test_the_curl_examples_print_what_their_comments_say(site):
    settings = site.env | {"KEY": site.key(), "no_proxy": "127.0.0.1"}
    site.serve()
    wait_until(
        lambda: httpx.get(f"{site.url}/readyz", trust_env=False, timeout=300).is_success, "the models", 600
    )
    scripts = examples("README.md", "sh") + examples("docs/quickstart.md", "sh")
    assert len(scripts) == 4
    for script in scripts:
        command = ["sh", "-ec", script.replace("http://127.0.0.1:8000", site.url)]
        printed = subprocess.run(command, env=settings, capture_output=True, text=True, check=True).stdout
        promised = re.findall(r'"\w+": "[^"]+"', script.partition("\n# ")[2])
        assert promised
        assert [pair for pair in promised if pair not in printed] == [], printed


@pytest.mark.models
def test_the_library_example():
    (example,) = examples("docs/quickstart.md", "python")
    assert "assert " in example
    exec(example, {})
