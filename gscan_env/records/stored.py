"""The base classes of typed values and files that are stored as JSON."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from gscan_env.records.upgrade import upgraded
from gscan_env.utils.errors import GscanError
from gscan_env.utils.files import PathLike, read_json, write_json


class Stored(BaseModel, Mapping[str, Any]):
    """A typed value that can also be read by key, as its JSON is."""

    # Building the validators only when they are first needed keeps the import quick.
    model_config = ConfigDict(defer_build=True, arbitrary_types_allowed=True)

    def _entries(self) -> dict[str, Any]:
        return dict(BaseModel.__iter__(self))

    def __getitem__(self, key: str) -> Any:
        return self._entries()[key]

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return iter(self._entries())

    def __len__(self) -> int:
        return len(self._entries())

    def changed(self, **changes: Any) -> Self:
        """Return a copy in which some fields have other values."""
        return self.model_copy(update=changes)

    def to_json(self) -> dict[str, Any]:
        """Return it as plain dictionaries and lists."""
        return self.model_dump(mode="json")


class Document(Stored):
    """A whole file. A subclass gives the present format and version as the fields' defaults."""

    format: str
    version: int

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Open a file that this or any earlier release wrote."""
        path = Path(path).expanduser()
        version = cls.model_fields["version"].default
        saved = read_json(path, cls.model_fields["format"].default, version)
        try:
            return cls.model_validate(upgraded(saved) | {"version": version})
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            problem = f"{field}: {first['msg']}"
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            # A migration has stumbled over something that no release wrote.
            problem = repr(error)
        raise GscanError(f"{path} is damaged ({problem}). Restore it, or move it away")

    def save(self, path: PathLike) -> None:
        """Write it to a JSON file."""
        write_json(path, self.to_json())
