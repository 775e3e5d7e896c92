"""The parts that an agent can add to a report.

They are stored in the result, so a report can be made without the agent's code.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from gscan_env.utils.validation import as_json_value, build


@dataclass(frozen=True)
class Section:
    """A part of a report. A policy's `report_sections` returns instances of its subclasses.

    Args:
        title: the heading above it.

    Example:
        >>> def report_sections(self, result):
        ...     return [TextSection("Rules", "red -> color 2")]
    """

    title: str

    def to_json(self) -> dict[str, Any]:
        """Return the form in which a result stores it: its fields, and its class as `kind`."""
        fields = as_json_value(f"the section {self.title!r}", asdict(self))
        return {"kind": type(self).__name__, **fields}


@dataclass(frozen=True)
class TextSection(Section):
    r"""Lines of text, which the HTML report shows as they are.

    Args:
        title: the heading above it.
        text: the lines.

    Example:
        >>> TextSection("Rules", "red -> color 2\nblue -> color 3")
    """

    text: str


@dataclass(frozen=True)
class NoteSection(Section):
    """A sentence that stands beside the agent's scores in every table.

    Args:
        title: the words that lead the sentence in.
        text: the sentence.

    Example:
        >>> NoteSection("Built in", "The agent is told which object is the target.")
    """

    text: str


@dataclass(frozen=True)
class TableSection(Section):
    """A table in the HTML report.

    Args:
        title: the caption.
        header: the title of each column.
        rows: the cells of each row.
        in_terminal: whether `gscan evaluate` prints it too.

    Example:
        >>> TableSection("Modules", ["module", "accuracy"], [["target", 99.5]], in_terminal=True)
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]
    in_terminal: bool = False


@dataclass(frozen=True)
class HeatMapSection(Section):
    """A heat map of percentages in the HTML report.

    Args:
        title: the heading above it.
        rows: the label of each row.
        columns: the label of each column.
        values: `[row, column]`, from 0 to 100.
        legend: the label of the colour bar.

    Example:
        >>> HeatMapSection("Routing", ["red", "blue"], ["1", "2"], [[90, 10], [5, 95]], "percent")
    """

    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float]]
    legend: str = ""


_CLASSES = {section_class.__name__: section_class for section_class in Section.__subclasses__()}


def _from_json(stored: Any) -> Section:
    """Undo `Section.to_json`. pydantic also calls this on a section that is already built."""
    if isinstance(stored, Section):
        return stored
    section_class = _CLASSES[stored["kind"]]
    fields = {name: value for name, value in stored.items() if name != "kind"}
    return build(section_class, fields)


StoredSection = Annotated[Section, PlainValidator(_from_json), PlainSerializer(Section.to_json)]
"""The type of a section within a stored document."""
