"""Fetches the official files, and checks them against their published hashes."""

from pathlib import Path

import pooch

from gscan_env.data.benchmark import OfficialFile, benchmarks
from gscan_env.utils.errors import GscanError, unknown


def official_files() -> dict[str, OfficialFile]:
    """Return the official file of every dataset that has one, by the dataset's name."""
    files: dict[str, OfficialFile] = {}
    for benchmark in benchmarks().values():
        files.update(benchmark.official_files)
    return files


def download(which: str, folder: Path, base_url: str | None = None) -> Path:
    """Fetch the official file of a dataset into a folder, unless it is there, and return its path.

    The file takes its name only once its hash has proved right.

    Args:
        which: the dataset's name, such as "compositional".
        folder: where to put the file.
        base_url: the address of a folder that mirrors the official one.
    """
    files = official_files()
    if which not in files:
        raise GscanError(unknown("official dataset", which, files))
    official_url, name, sha256 = files[which]
    if not sha256:
        raise GscanError(
            f"{name} has no published checksum, so it is not fetched for you. Get it from "
            f"{official_url} and pass it as --dataset, or generate the data with --dataset {which}"
        )

    base_url = base_url or official_url
    url = f"{base_url.rstrip('/')}/{name}"
    if not url.startswith(("http://", "https://")):
        raise GscanError(f"{base_url} is not an http or https address")

    # Pooch would overwrite a file with another hash, which may be the user's own.
    path = folder.expanduser() / name
    if path.exists() and pooch.file_hash(str(path)) != sha256:
        raise GscanError(f"{path} exists and its sha256 is not the official one; move it away")

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", name, path.parent))
    except OSError as error:
        raise GscanError(
            f"cannot download {url} to {path} ({error}). Try again, or work on the "
            f"generated set with --dataset {which}"
        ) from None
    except ValueError:
        raise GscanError(
            f"what {url} sent does not have the official sha256 {sha256}, and was discarded. "
            "Try again, or give another address with --url"
        ) from None
