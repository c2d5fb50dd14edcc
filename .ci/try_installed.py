"""Installs the project outside the checkout, from a wheel and from git, and has each serve the demo."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

ROOT = Path(__file__).resolve().parents[1]


def install(venv: Path, *arguments: str | Path) -> None:
    pip = [venv / "bin" / "python", "-m", "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "--constraint", ROOT / "constraints.txt", *arguments], check=True)


def visit(address: str, password: str) -> None:
    with httpx.Client(base_url=address, follow_redirects=True, trust_env=False, timeout=60) as browser:
        browser.get("/sign-in/").raise_for_status()
        token = browser.cookies["stopfirst_csrf"]
        browser.post(
            "/sign-in/", data={"username": "admin", "password": password, "csrfmiddlewaretoken": token}
        )
        for path in ("/queue/", "/analytics/", "/api/v1/docs", "/manual/guides/admin.md"):
            page = browser.get(path).raise_for_status()
            assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
            assert page.url.path == path, f"{path} led to {page.url.path}"
            assert any(".css" in asset for asset in assets), f"{path} has no styles"
            for asset in assets:
                browser.get(asset).raise_for_status()


def serve_demo(venv: Path, folder: Path) -> None:
    command = [venv / "bin" / "stopfirst", "demo", "--bind", "127.0.0.1:0"]
    settings = os.environ | {"STOPFIRST_HOME": str(folder / "home")}
    with subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.PIPE, text=True) as demo:
        try:
            printed = ""
            while "Ctrl+C" not in printed:
                line = demo.stdout.readline() if demo.stdout else ""
                assert line, "the demo ended before it served"
                printed += line
            visit(re.findall(r"http://\S+", printed)[0], re.findall(r"admin +password: (\S+)", printed)[0])
        finally:
            demo.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, venv = Path(name), Path(name) / "venv"
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run(
            [venv / "bin" / "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT], check=True
        )
        install(venv, *folder.glob("*.whl"))
        serve_demo(venv, folder)
        install(venv, "--no-deps", "--force-reinstall", f"git+{ROOT.as_uri()}")
        serve_demo(venv, folder)
    print("Installed from a wheel and from git, the demo serves styled pages.")


if __name__ == "__main__":
    main()
