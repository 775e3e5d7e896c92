"""Optional dependencies, and what to say when one is missing."""

from importlib.util import find_spec

from gscan_env.utils.errors import GscanError

_EXTRAS = {
    "agents": ("torch", "safetensors", "stable_baselines3", "tensorboard", "threadpoolctl"),
    "minari": ("minari", "h5py"),
    "llm": ("openai",),
    "notebook": ("pandas",),
    "slurm": ("submitit",),
}
"""The modules that each extra installs."""


def has_extra(extra: str) -> bool:
    """Say whether an extra is installed, without importing it."""
    try:
        return all(find_spec(module) for module in _EXTRAS[extra])
    except (ImportError, ValueError):
        return False


def require_extra(extra: str, purpose: str) -> None:
    """Raise an error that says how to install an extra, unless it is installed."""
    if not has_extra(extra):
        raise GscanError(
            f"{purpose} needs the {extra!r} extra. In a clone of gscan-env, run: "
            f"pip install '.[{extra}]'   (the distribution is gscan-env[{extra}])"
        )
