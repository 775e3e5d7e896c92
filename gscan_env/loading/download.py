"""Fetches the official files, and checks them against their published hashes."""

from pathlib import Path

import pooch

from gscan_env.data.benchmark import OfficialFile, benchmarks
from gscan_env.utils.errors import GscanError, unknown


def official_files() -> dict[str, OfficialFile]:
    return {name: f for each in benchmarks().values() for name, f in each.official_files.items()}


def download(which: str, folder: Path, base_url: str | None = None) -> Path:
    """The file takes its name only once its hash is right; if it is there, it is kept."""
    if which not in official_files():
        raise GscanError(unknown("official data set", which, official_files()))
    official_url, name, sha256 = official_files()[which]
    if not sha256:
        raise GscanError(
            f"{name} has no published checksum, so it is not fetched for you. Get it from "
            f"{official_url} and pass it as --dataset, or generate the data with --dataset {which}"
        )
    base_url = base_url or official_url
    path, url = folder.expanduser() / name, f"{base_url.rstrip('/')}/{name}"
    if not url.startswith(("http://", "https://")):
        raise GscanError(f"{base_url} is not an http or https address")
    if path.exists() and pooch.file_hash(str(path)) != sha256:
        raise GscanError(f"{path} exists and its sha256 is not the official one; move it away")
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", name, path.parent))
    except OSError as error:
        raise GscanError(
            f"cannot download {url} to {path.parent} ({error}). Try again, or work on the "
            f"generated set with --dataset {which}"
        ) from None
    except ValueError:
        raise GscanError(
            f"what {url} sent does not have the official sha256 {sha256}, and was discarded. "
            "Try again, or give another address with --url"
        ) from None
