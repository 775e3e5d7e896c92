"""The base of every typed document."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from gscan_env.records.upgrade import upgraded
from gscan_env.utils.errors import GscanError
from gscan_env.utils.files import PathLike, read_json, write_json


class Stored(BaseModel, Mapping[str, Any]):
    """A typed value that can also be read by key, as its JSON is."""

    model_config = ConfigDict(defer_build=True, arbitrary_types_allowed=True)

    def __getitem__(self, key: str) -> Any:
        return dict(super().__iter__())[key]

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return (key for key, _ in super().__iter__())

    def __len__(self) -> int:
        return len(list(super().__iter__()))

    def changed(self, **changes: Any) -> Self:
        """A copy with other values."""
        return self.model_copy(update=changes)

    def to_json(self) -> dict[str, Any]:
        """It as plain data."""
        return self.model_dump(mode="json")


class Document(Stored):
    """A file. Its subclass gives today's format and version as defaults."""

    format: str
    version: int

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Open a file of this or of any earlier release."""
        path, fields = Path(path).expanduser(), cls.model_fields
        version = fields["version"].default
        saved = read_json(path, fields["format"].default, version)
        try:
            return cls.model_validate(upgraded(saved) | {"version": version})
        except ValidationError as error:
            found = error.errors()[0]
            problem = f"{'.'.join(map(str, found['loc']))}: {found['msg']}"
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            problem = repr(error)
        raise GscanError(f"{path} is damaged ({problem}). Restore it, or move it away")

    def save(self, path: PathLike) -> None:
        """Write it as JSON."""
        write_json(path, self.to_json())
