"""Planning actions in a command's manner, from the middle of an episode.

The agent may be halfway through a spin or a zigzag. A plan carries on with what it has begun, where
the oracle of `data/demonstrations.py` can assume a fresh start.
"""

from typing import NamedTuple

from gscan_env.core.actions import DONE, STAY, WALK
from gscan_env.core.adverb_rules import Run, rotation
from gscan_env.core.adverbs import Program
from gscan_env.core.episode import Episode, actions_taken
from gscan_env.core.manner import mirror_image, run_in_progress, walk_directions
from gscan_env.core.routes import turns_towards
from gscan_env.core.rules import is_move, neighbor, opposite, travel_direction, turned
from gscan_env.core.search import is_clear, route_to
from gscan_env.core.world import HEADINGS

Cell = tuple[int, int]


class Style(NamedTuple):
    """How a command is carried out: its adverb, and the habits of its dataset's demonstrations."""

    program: Program
    vertical_first: bool
    half_turn: int


class Plan:
    """The actions that are planned so far, and the `cell` in which they leave the agent."""

    def __init__(self, episode: Episode, style: Style) -> None:
        self._episode = episode
        self._style = style
        self._actions: list[int] = []

        self._heading = int(episode.facts["agent"][2])
        self._last_heading = self._heading
        """The way that the agent faced at its last move."""
        self._owed: Run = ()
        """The gestures that belong after the last move."""
        self._gap: Run = ()
        """The actions since the last move."""
        self._walks: list[int] = []
        """The direction of every walk."""
        self._recent_walks: list[int] = []
        """Those since the last push or pull."""
        for action in actions_taken(episode).tolist():
            self._remember(action)

        state = episode.state
        self.cell: Cell = int(state.row), int(state.column)
        self._effort = int(state.effort)

    def walk_to(self, destination: Cell) -> None:
        """Add the walks to a cell, with their turns and gestures."""
        for direction in self._route_to(destination):
            self._add_move(direction, WALK)
            self._effort = 0
        self.cell = destination

    def move_object(self, heading: int, action: int, heavy: bool) -> None:
        """Add what it takes to push or pull the object under the agent by one cell."""
        if heavy and self._effort == 0:
            self._add_move(heading, action)
        self._add_move(heading, action)
        self._effort = 0
        self.cell = _after_walks(self.cell, [travel_direction(heading, action)])

    def finish(self) -> list[int]:
        """Return all the actions, with the last move's gestures and DONE."""
        still_owed, _ = self._split_gap()
        return [*self._actions, *still_owed, DONE]

    def _add_move(self, heading: int, action: int) -> None:
        for each in (*self._lead_in(heading, action), action):
            self._actions.append(each)
            self._remember(each)

    def _remember(self, action: int) -> None:
        if not is_move(action):
            self._heading = turned(self._heading, action)
            self._gap += (action,)
            return

        _, self._owed = self._style.program.gestures(self._heading, action)
        self._last_heading, self._gap = self._heading, ()
        if action == WALK:
            self._walks.append(self._heading)
            self._recent_walks.append(self._heading)
        else:
            self._recent_walks = []

    # Gestures.

    def headings_by_effort(self, action: int) -> list[int]:
        """Return the four headings for a push or a pull from here, the most natural one first.

        That is the heading of the last move, as in a demonstration, until the agent does something
        that a demonstration would not. Then it is the one that needs the fewest further actions.
        """
        program, last = self._style.program, self._last_heading
        same_way = program.perform(
            [(last, action)], last + rotation(self._owed), self._style.half_turn
        )
        is_on_its_way = (*self._owed, *same_way)[: len(self._gap)] == self._gap

        headings = sorted(range(len(HEADINGS)), key=lambda each: len(self._lead_in(each, action)))
        if is_on_its_way:
            headings.remove(last)
            headings.insert(0, last)
        return headings

    def _lead_in(self, heading: int, action: int) -> Run:
        """Return the turns and gestures that are still needed before a move at `heading`."""
        program, half_turn = self._style.program, self._style.half_turn
        before, _ = program.gestures(heading, action)
        still_owed, since = self._split_gap()
        facing = self._heading + rotation(still_owed)

        if not program.turns_first:
            missing = () if _end_of(before, since) is not None else _rest_of(before, since)
            turns = turns_towards(heading, facing + rotation(missing), half_turn)
            return still_owed + missing + turns

        # These gestures count only if the agent faced the right way when it began them.
        for made in range(len(before), -1, -1):
            missing = before[made:]
            ends_right = (facing + rotation(missing)) % len(HEADINGS) == heading
            if ends_right and _has_just_made(before[:made], since, not missing):
                return still_owed + missing
        return still_owed + turns_towards(heading, facing, half_turn) + before

    def _split_gap(self) -> tuple[Run, Run]:
        """Return the last move's gestures that are missing, and the actions since they ended."""
        end = _end_of(self._owed, self._gap)
        if end is None:
            return _rest_of(self._owed, self._gap), ()
        return (), self._gap[end:]

    # Routes.

    def _route_to(self, destination: Cell) -> list[int]:
        """Return the route from here. A zigzag or a detour that has been begun is carried on."""
        if not self._style.program.changes_route:
            return self._official_route(self.cell, destination)

        episode = self._episode
        demonstrated = walk_directions(episode.demonstration, int(episode.facts["agent"][2]))
        for route in (demonstrated, mirror_image(demonstrated, episode.meaning.swaps)):
            walked, rest = route[: len(self._walks)].tolist(), route[len(self._walks) :].tolist()
            leads_there = _after_walks(self.cell, rest) == destination
            if walked == self._walks and leads_there and is_clear(episode.cells, self.cell, rest):
                return rest

        # The agent has left that route. Find the earliest cell since which it has followed the
        # official route from there. Starting afresh at every step would never get round a corner.
        for first in range(len(self._recent_walks)):
            walked = self._recent_walks[first:]
            way_back = [opposite(direction) for direction in reversed(walked)]
            if is_clear(episode.cells, self.cell, way_back):
                official = self._official_route(_after_walks(self.cell, way_back), destination)
                if official[: len(walked)] == walked:
                    return official[len(walked) :]
        return self._official_route(self.cell, destination)

    def _official_route(self, start: Cell, destination: Cell) -> list[int]:
        style = self._style
        return route_to(
            self._episode.cells, start, destination, style.program, style.vertical_first
        )


def _after_walks(cell: Cell, directions: list[int]) -> Cell:
    row, column = cell
    for direction in directions:
        row, column = neighbor(row, column, direction)
    return int(row), int(column)


def _end_of(run: Run, actions: Run) -> int | None:
    """Return the position just after the first whole `run` among the actions, if there is one."""
    for end in range(len(run), len(actions) + 1):
        if actions[end - len(run) : end] == run:
            return end
    return None


def _rest_of(run: Run, actions: Run) -> Run:
    """Return what is missing of a run that the actions may end in the middle of."""
    return run[run_in_progress(actions, run) :]


def _has_just_made(run: Run, actions: Run, stays_may_follow: bool) -> bool:
    """Return whether the actions end with `run`."""
    while actions[max(len(actions) - len(run), 0) :] != run:
        if not (stays_may_follow and actions and actions[-1] == STAY):
            return False
        actions = actions[:-1]
    return True
