"""Fetches the official files, and checks them against their published hashes."""

from pathlib import Path
from typing import NamedTuple

import pooch

from gscan_env.errors import GscanError, unknown

OFFICIAL_URL = "https://raw.githubusercontent.com/LauraRuis/groundedSCAN/master/data/"


class OfficialFile(NamedTuple):
    name: str
    sha256: str


OFFICIAL_FILES = {
    "compositional": OfficialFile(
        "compositional_splits.zip",
        "92228fef0551c5ac1de349c34a91ab714a159bd3f07979bd9704e1a89c7431f9",
    ),
    "length": OfficialFile(
        "target_length_split.zip",
        "6c506c9174c29d82aa4907f26d342c49cfce9fe6b970242bebcde8d540a9797c",
    ),
}


def download(which: str, folder: Path, base_url: str = OFFICIAL_URL) -> Path:
    """The file takes its name only once its hash is right; if it is there, it is kept."""
    if which not in OFFICIAL_FILES:
        raise GscanError(unknown("official data set", which, OFFICIAL_FILES))
    name, sha256 = OFFICIAL_FILES[which]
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
