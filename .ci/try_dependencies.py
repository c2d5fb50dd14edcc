"""Checks what the project asks of an application's environment. Arguments name the checks to run."""

import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLIENT = ROOT / "gate" / "client"
UV = [sys.executable, "-m", "uv", "--quiet"]
MOST_CLIENT_PACKAGES = 16
TEST_TOOLS = (
    "aiosmtpd",
    "axe-playwright-python",
    "hypothesis",
    "playwright",
    "pytest",
    "pytest-django",
    "trustme",
)
QUICK_TESTS = (
    "tests/api/test_main_job.py",
    "tests/client/test_adapters.py",
    "tests/client/test_streaming.py",
    "tests/judges/test_model_servers.py",
    "tests/production/test_oidc.py",
)
USE_THE_CLIENT = """
from importlib.metadata import distributions
from gate.client import Client, verify_webhook
Client(key="unused").close()
print(*(found.name for found in distributions()))
"""


def run(*command: str | Path, folder: Path = ROOT, given: str = "") -> str:
    """Prints nothing unless the command fails."""
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}\n{done.stdout[-6000:]}{done.stderr[-6000:]}")
    return done.stdout


def new_environment(folder: Path) -> Path:
    run(*UV, "venv", "--python", sys.executable, folder)
    return folder / "bin" / "python"


def client(folder: Path) -> str:
    run(*UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, CLIENT)
    for number, source in enumerate([*folder.glob("*.whl"), f"git+{ROOT.as_uri()}#subdirectory=gate/client"]):
        python = new_environment(folder / f"client-{number}")
        run(*UV, "pip", "install", "--python", python, "--constraint", "constraints.txt", str(source))
        installed = run(python, "-c", USE_THE_CLIENT, folder=folder).split()
        assert len(installed) <= MOST_CLIENT_PACKAGES, f"the client brings {installed}"
    return f"The client installs from a wheel and from git, as {len(installed)} packages."


def transformers(folder: Path) -> str:
    compile_ = [*UV, "pip", "compile", "--python", sys.executable, "--no-header", "--no-annotate", "-"]
    (current,) = re.findall(r"^transformers==\S+", run(*compile_, given="transformers"), re.MULTILINE)
    run(*compile_, "pyproject.toml", given=current)
    return f"The whole product resolves beside {current}."


def floors(folder: Path) -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        item for name, items in project["optional-dependencies"].items() if name != "dev" for item in items
    ]
    tools = [
        pin for pin in (ROOT / "constraints.txt").read_text().split() if pin.split("==")[0] in TEST_TOOLS
    ]
    python = new_environment(folder / "floors")
    wanted = [*project["dependencies"], *extras, *tools]
    run(*UV, "pip", "install", "--python", python, "--resolution", "lowest-direct", *wanted)
    report = run(python, "-m", "pytest", "-q", "--tb=short", "-m", "not models and not browser", *QUICK_TESTS)
    return f"At the lowest declared versions: {report.splitlines()[-1]}."


def main() -> None:
    checks = {check.__name__: check for check in (client, transformers, floors)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or checks:
            print(checks[name](Path(folder)), flush=True)


if __name__ == "__main__":
    main()
