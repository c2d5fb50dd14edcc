"""The `stopfirst` script. A command's module is loaded only when it runs, and Django only if it is needed."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from gate import InvalidInput, JudgeError, __version__
from reviews.errors import Refused
from reviews.management.console import note, parse_arguments
from stopfirst_site import environment


@dataclass(frozen=True)
class Command:
    summary: str
    uses_database: bool = True


COMMANDS = {
    "demo": Command("serve a separate sample workspace, and print its sign-ins"),
    "serve": Command("run the site; without Redis, the workers and beat too"),
    "worker": Command("run Celery workers, for use with Redis"),
    "beat": Command("run Celery beat, for use with Redis"),
    "user": Command("add a person"),
    "key": Command("create an API key"),
    "policy": Command("activate a policy, or replay past cases under it"),
    "check": Command("judge the requests in a file, with no database", uses_database=False),
    "check-answer": Command("check answers in a file against their evidence", uses_database=False),
    "import": Command("submit a file's rows as cases"),
    "export": Command("write judgments or traces to standard output"),
    "verify": Command("check that the ledger has not been altered"),
    "bundle": Command("write one case's signed bundle to standard output"),
    "verify-bundle": Command("check one case's exported bundle, offline", uses_database=False),
    "eval": Command("score the gate on labelled rows", uses_database=False),
    "compare": Command("compare an ungated system's outputs with a gated one's", uses_database=False),
    "doctor": Command("run the compliance checklist, and describe the set-up"),
    "move-to-postgres": Command("copy the embedded workspace to PostgreSQL"),
}
_SYSTEM_CHECK_FLAGS = ("--deploy", "--tag", "--fail-level", "--list-tags", "--database")


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stopfirst",
        description="The gate between retrieval and generation: STOP, HOLD or ALLOW, with a reason.",
        epilog="`stopfirst COMMAND --help` says more. Data is kept in STOPFIRST_HOME (~/.stopfirst).",
    )
    parser.add_argument("--version", action="version", version=f"stopfirst {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        commands.add_parser(name, help=command.summary)
    return parser


def _django() -> ModuleType:
    """Imported on demand, so that the commands without a database start without Django."""
    return import_module("stopfirst_site.django_commands")


def _is_builtin(name: str, arguments: Sequence[str]) -> bool:
    """`check FILE` is the gate's. With no file, or with `--deploy`, it is Django's system check."""
    if name == "check":
        return not arguments or any(argument.startswith(_SYSTEM_CHECK_FLAGS) for argument in arguments)
    return name not in COMMANDS and not name.startswith("-") and bool(_django().exists(name))


def _use_sample_workspace() -> None:
    os.environ["STOPFIRST_HOME"] = str(environment.home_folder() / "demo")
    for name in ("STOPFIRST_DATABASE_URL", "STOPFIRST_REDIS_URL"):
        os.environ.pop(name, None)


def _run_offline(name: str, arguments: Sequence[str]) -> int:
    module = import_module(f"reviews.management.offline.{name.replace('-', '_')}")
    return int(module.run(parse_arguments(name, module.__doc__, module.add_arguments, arguments)))


def _help(arguments: Sequence[str]) -> int:
    """`help COMMAND` explains one command. `help` alone lists them all, with Django's own."""
    if arguments and not arguments[0].startswith("-"):
        return _run(arguments[0], ["--help"])
    if not arguments:
        _overview().print_help()
    return int(_django().run_builtin("help", arguments))


def _run(name: str, arguments: Sequence[str]) -> int:
    if name == "help":
        return _help(arguments)
    if _is_builtin(name, arguments):
        return int(_django().run_builtin(name, arguments))
    if name not in COMMANDS:
        _overview().parse_args([name])
    if not COMMANDS[name].uses_database:
        return _run_offline(name, arguments)
    if name == "demo":
        _use_sample_workspace()
    return int(_django().run_ours(name, arguments))


def main(argv: Sequence[str] | None = None) -> int:
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    environment.ignore_foreign_settings()
    try:
        return _run(name, arguments)
    except (InvalidInput, Refused, JudgeError) as error:
        note(f"stopfirst {name}: {error}")
    except BrokenPipeError:
        # The reader of a pipe, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return 2
