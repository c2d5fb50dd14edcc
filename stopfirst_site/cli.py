"""The `stopfirst` script. A command's module is loaded only when it runs, and Django only if it is needed."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

import django
from django.core.management import execute_from_command_line, get_commands
from django.db import DatabaseError

from gate import InvalidInput, JudgeError, __version__
from reviews.errors import Refused
from reviews.management.console import note
from stopfirst_site import environment


@dataclass(frozen=True)
class Command:
    module: str
    summary: str
    uses_database: bool = True


_SITE, _APP = "stopfirst_site.commands", "reviews.management"
COMMANDS = {
    "demo": Command(f"{_SITE}.demo", "serve a separate sample workspace, and print its sign-ins"),
    "serve": Command(f"{_SITE}.serve", "run the site; without Redis, the workers and beat too"),
    "worker": Command(f"{_SITE}.worker", "run Celery workers, for use with Redis"),
    "beat": Command(f"{_SITE}.beat", "run Celery beat, for use with Redis"),
    "user": Command(f"{_APP}.user", "add a person"),
    "key": Command(f"{_APP}.key", "create an API key"),
    "policy": Command(f"{_APP}.policy", "activate a policy, or replay past cases under it"),
    "check": Command(f"{_APP}.check", "judge the requests in a file, with no database", False),
    "check-answer": Command(f"{_APP}.check_answer", "check answers in a file against their evidence", False),
    "import": Command(f"{_APP}.import_file", "submit a file's rows as cases"),
    "export": Command(f"{_APP}.export", "write judgments or traces to standard output"),
    "verify": Command(f"{_APP}.verify", "check that the ledger has not been altered"),
    "bundle": Command(f"{_APP}.bundle", "write one case's signed bundle to standard output"),
    "verify-bundle": Command(f"{_APP}.verify_bundle", "check one case's exported bundle, offline", False),
    "eval": Command(f"{_APP}.eval", "score the gate on labelled rows", False),
    "compare": Command(f"{_APP}.compare", "compare an ungated system's outputs with a gated one's", False),
    "doctor": Command(f"{_APP}.doctor", "run the compliance checklist, and describe the set-up"),
    "move-to-postgres": Command(f"{_SITE}.move_to_postgres", "copy the embedded workspace to PostgreSQL"),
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


def _is_djangos(name: str, arguments: Sequence[str]) -> bool:
    """`check FILE` is the gate's. With no file, or with `--deploy`, it is Django's system check."""
    if name == "check":
        return not arguments or any(argument.startswith(_SYSTEM_CHECK_FLAGS) for argument in arguments)
    if name in COMMANDS or name == "help" or name.startswith("-"):
        return False
    django.setup()
    return name in get_commands()


def _use_sample_workspace() -> None:
    os.environ["STOPFIRST_HOME"] = str(environment.home_folder() / "demo")
    for name in ("STOPFIRST_DATABASE_URL", "STOPFIRST_REDIS_URL"):
        os.environ.pop(name, None)


def _run(name: str, arguments: Sequence[str]) -> int:
    if _is_djangos(name, arguments):
        execute_from_command_line(["stopfirst", name, *arguments])
        return 0
    if name not in COMMANDS:
        _overview().parse_args(["--help" if name == "help" else name])
    command = COMMANDS[name]
    if name == "demo":
        _use_sample_workspace()
    if command.uses_database:
        django.setup()
    module = import_module(command.module)
    parser = argparse.ArgumentParser(prog=f"stopfirst {name}", description=module.__doc__ or command.summary)
    module.add_arguments(parser)
    args = parser.parse_args(arguments)
    if command.uses_database:
        import_module("stopfirst_site.preparation").prepare_database()
    return int(module.run(args))


def main(argv: Sequence[str] | None = None) -> int:
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["help"]
    environment.stand_apart()
    try:
        return _run(name, arguments)
    except (InvalidInput, Refused, JudgeError) as error:
        note(f"stopfirst {name}: {error}")
    except DatabaseError as error:
        note(f"stopfirst {name}: the database can't be used: {error}")
    except BrokenPipeError:
        # The reader of a pipe, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return 2
