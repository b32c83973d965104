"""What a summary could not use, to be told on stderr, on its page and in its methods."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Omission:
    """Some things that were left out for one cause."""

    what: str  # a plural, such as "rows of the patients table that match no chart"
    names: list[str]
    private: bool = False  # The names may identify a patient, and go into no file.

    @property
    def heading(self) -> str:
        return self.what[0].upper() + self.what[1:]
