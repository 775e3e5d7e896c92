"""What an agent adds to a report. It is stored in the result, so a report needs no agent's code."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from gscan_env.utils.validation import build, plain


@dataclass(frozen=True)
class Section:
    """A titled part of a report. Use one of its subclasses."""

    title: str

    def to_json(self) -> dict[str, Any]:
        """The form in which a result stores it."""
        return {"kind": type(self).__name__, **plain(f"the section {self.title!r}", asdict(self))}


@dataclass(frozen=True)
class TextSection(Section):
    """Lines of text, shown as they are."""

    text: str


@dataclass(frozen=True)
class NoteSection(Section):
    """A sentence that stands beside the agent's scores everywhere, such as what is built in."""

    text: str


@dataclass(frozen=True)
class TableSection(Section):
    """A table. With `in_terminal`, `gscan evaluate` prints it too."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]
    in_terminal: bool = False


@dataclass(frozen=True)
class HeatMapSection(Section):
    """Percentages by row and column."""

    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float]]
    legend: str = ""


_KINDS = {kind.__name__: kind for kind in Section.__subclasses__()}


def _read(stored: Any) -> Section:
    if isinstance(stored, Section):
        return stored
    return build(_KINDS[stored["kind"]], {k: v for k, v in stored.items() if k != "kind"})


StoredSection = Annotated[Section, PlainValidator(_read), PlainSerializer(Section.to_json)]
