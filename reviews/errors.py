"""Why an operation refused. Bad input is `gate.InvalidInput`; these concern the caller or the state."""


class Refused(Exception):
    """`code` is stable, for programs. The message is a sentence for people."""

    status = 409

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Conflict(Refused):
    """The case is not in a state that allows this."""


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    status = 404

    def __init__(self, what: str = "case") -> None:
        super().__init__("not_found", f"There is no such {what}.")


class PrecedentEnded(Conflict):
    def __init__(self) -> None:
        super().__init__("precedent_ended", "A precedent ended while the case was being judged. Try again.")
