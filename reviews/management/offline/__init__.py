"""The commands that start without Django. Each has `add_arguments(parser)` and `run(args) -> int`."""
