"""Describes this machine, for the records of runs and results."""

import os
import platform
from pathlib import Path


def _processor() -> str:
    # On Linux, `platform` only knows the architecture.
    info = Path("/proc/cpuinfo")
    if info.is_file():
        for line in info.read_text("utf-8").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def hardware() -> str:
    """Return the processor, its number of cores and the operating system."""
    return f"{_processor()}, {os.cpu_count()} cores, {platform.system()}"
