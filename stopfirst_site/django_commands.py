"""The part of the `stopfirst` script that needs Django."""

from collections.abc import Sequence

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import DatabaseError

from gate.errors import InvalidInput
from reviews.management.console import parse_arguments


def exists(name: str) -> bool:
    django.setup()
    return name in get_commands()


def run_builtin(name: str, arguments: Sequence[str]) -> int:
    execute_from_command_line(["stopfirst", name, *arguments])
    return 0


def run_ours(name: str, arguments: Sequence[str]) -> int:
    """Runs it without Django's general options, such as --settings, so that its help stays short."""
    django.setup()
    module = name.replace("-", "_")
    command = load_command_class(get_commands()[module], module)
    args = parse_arguments(name, command.help, command.add_arguments, arguments)
    try:
        return int(command.start(args))  # type: ignore[attr-defined]
    except DatabaseError as error:
        raise InvalidInput("", f"the database can't be used: {error}") from None
