"""Files of tensors, with a checksum, and the processors that work on them."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from threadpoolctl import threadpool_limits
from torch import Tensor

from gscan_env.utils.errors import GscanError
from gscan_env.utils.files import atomic_write

_CHECKSUM = "sha256"


def _checksum(tensors: Mapping[str, Tensor], metadata: Mapping[str, str]) -> str:
    digest = hashlib.sha256(repr(sorted(metadata.items())).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{list(tensor.shape)}".encode())
        digest.update(tensor.reshape(-1).view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def write_tensors(path: Path, tensors: Mapping[str, Tensor], **metadata: str) -> None:
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            raise GscanError(f"{name} is no tensor, and a run folder stores tensors alone")
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    with atomic_write(path) as file:
        file.write(save(plain, metadata | {_CHECKSUM: _checksum(plain, metadata)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
            metadata = file.metadata() or {}
        if _CHECKSUM in metadata and metadata.pop(_CHECKSUM) != _checksum(tensors, metadata):
            raise SafetensorError("its checksum is wrong")
    except SafetensorError as error:
        raise GscanError(
            f"{path} is damaged ({error}). Restore it, or train again in a new folder"
        ) from None
    return tensors, metadata


def usable_device(name: str) -> str:
    if name == "auto":
        found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        return next((device for device, there in found.items() if there), "cpu")
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0][:120]
        raise GscanError(f"the device {name!r} is not available ({reason}). Use cpu") from None
    return name


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Limit torch, and the BLAS under NumPy."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
