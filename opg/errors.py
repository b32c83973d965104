"""The faults that a user can mend, which commands report without a traceback."""


class OpgError(Exception):
    """Something was refused or failed. The message names the file and the cause."""


class UsageError(OpgError):
    """A flag or setting is unknown, missing or impossible."""


class RefusalError(OpgError):
    """An input cannot be charted."""

    def __init__(self, source: object, cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"
