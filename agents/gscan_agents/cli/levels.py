"""The options `--level`, `--view` and `--view-size` of the commands that show an agent."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from typer import Option

from gscan_agents.experiments.named import UNTRAINED, NamedAgent
from gscan_env.core.observation import EGOCENTRIC_VIEW, WORLD_VIEW
from gscan_env.levels import LEVELS
from gscan_env.utils.errors import GscanError, unknown

_SHORT_NAMES = {name.split("-")[1].lower(): name for name in LEVELS}
"""Each level's id under a short name, such as "walk" for "gSCAN-Walk-v0"."""

LevelName = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help=f"Use the examples, the reward and the view of a level: {', '.join(_SHORT_NAMES)}.",
    ),
]


@dataclass(frozen=True)
class Setup:
    """The environment that these options ask for. The defaults are those of `gSCAN-v0`."""

    reward: str = "exact"
    filter: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    """The level's arguments of `load`."""
    level_view: str = WORLD_VIEW
    asked_view: str | None = None
    view_size: int | None = None

    @classmethod
    def of(cls, level: str | None, view: str | None, view_size: int | None) -> "Setup":
        """Return the setup for the values of the three options."""
        if view is None and view_size is not None:
            view = EGOCENTRIC_VIEW  # No other view has a size.

        arguments = {} if level is None else dict(LEVELS[_level_id(level)])
        reward = arguments.pop("reward", cls.reward)
        conditions = arguments.pop("filter", {})
        level_view = arguments.pop("view", cls.level_view)
        return cls(reward, conditions, arguments, level_view, view, view_size)

    @property
    def view(self) -> str:
        """The view of a person, or of an agent that can act under any."""
        return self.asked_view or self.level_view

    def shown_to(self, agent: NamedAgent) -> dict[str, Any]:
        """Return the arguments of `roll_out` that say what an agent sees.

        A model keeps the view that it was made for, unless the user has asked for another.
        """
        view = self.view if agent.name in UNTRAINED else self.asked_view
        return {"observation": agent.observation, "view": view, "view_size": self.view_size}


PLAIN_SETUP = Setup()


def _level_id(name: str) -> str:
    level_id = _SHORT_NAMES.get(name.lower(), name)
    if level_id not in LEVELS:
        raise GscanError(unknown("level", name, _SHORT_NAMES))
    return level_id
