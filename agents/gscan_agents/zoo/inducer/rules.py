"""What the inducer learns, and the policy that acts on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from gscan_agents.zoo.inducer.plans import NO_ADVERB, Habits, plan_actions, plan_route
from gscan_agents.zoo.inducer.senses import SENSE_NAMES, referents
from gscan_env import Action, Insight, Planner, Program, Task, TextSection
from gscan_env.toolkit import (
    ACTION_NAMES,
    OBJECT_BITS,
    Observation,
    Ragged,
    decode_grids,
    room_to_move,
)

Command = tuple[str, ...]
"""The words of a command."""
Meaning = TypeVar("Meaning")


@dataclass
class Rules:
    """The meanings that an inducer has found. `print(rules)` shows them in readable form.

    Example:
        >>> from gscan_agents import open_run
        >>> rules = open_run("inducer").best_model().rules
        >>> print(rules.adverbs["hesitantly"])
        move -> move stay
    """

    senses: dict[str, int] = field(default_factory=dict)
    """The sense of each word that helps to pick the target."""
    verbs: dict[str, int] = field(default_factory=dict)
    """For each verb, the action that is repeated on the target until it is blocked."""
    doubled: list[int] = field(default_factory=list)
    """The attributes of heavy objects, which take two such actions to move one cell."""
    habits: Habits = field(default_factory=Habits)
    """Which axis a route takes first, and which way a half turn goes."""
    adverbs: dict[str, Program] = field(default_factory=dict)
    """The program of each adverb."""
    rivals: dict[str, list[Program]] = field(default_factory=dict)
    """Programs that act differently from the chosen one, and explain its examples equally well."""
    words: list[str] = field(default_factory=list)
    """Every word that the inducer has seen."""
    explained: float = 0.0
    """The percentage of the studied demonstrations that the rules reproduce."""
    unexplained: list[str] = field(default_factory=list)
    """The words most of whose demonstrations are not reproduced."""

    def policy(self, task: Task) -> "RulePolicy":
        """Make a policy that follows these rules.

        Args:
            task: The task to act in, whose vocabulary turns the observed tokens into words.

        Returns:
            A policy for `evaluate` or `roll_out`.

        Example:
            >>> import gscan_env
            >>> from gscan_agents import open_run
            >>> examples = gscan_env.load()["A"].sample(10)
            >>> policy = open_run("inducer").best_model().rules.policy(gscan_env.Task.of(examples))
            >>> int(gscan_env.roll_out(policy, examples).exact_match.sum())
            10
        """
        return RulePolicy(self, task)

    def senses_of(self, command: Command) -> list[int]:
        """Return the senses of those of a command's words that have one."""
        return [self.senses[word] for word in command if word in self.senses]

    def answer(
        self, commands: Sequence[Command], command_ids: np.ndarray, grids: np.ndarray
    ) -> Ragged:
        """Return the actions that the rules give for each example.

        Args:
            commands: The distinct commands.
            command_ids: `[example]`, the index in `commands` of each example's command.
            grids: `[example, row, column, channel]`, each example's first grid.
        """
        cells, poses = decode_grids(grids)  # [example, row, column] and [example, 3]
        grid_size = cells.shape[1]
        targets = self._find_targets(commands, command_ids, cells)

        program_of = [_first_meaning(each, self.adverbs, NO_ADVERB) for each in commands]
        verb_of = [_first_meaning(each, self.verbs, Action.WALK) for each in commands]
        programs = [program_of[index] for index in command_ids.tolist()]
        verbs = np.array(verb_of)[command_ids]

        routes = []
        arrival_headings = []
        for program, pose, target in zip(programs, poses.tolist(), targets.tolist(), strict=True):
            row, column, heading = pose
            route = plan_route(self.habits, program, (row, column), tuple(target), grid_size)
            routes.append(route)
            arrival_headings.append(route[-1] if route else heading)
        repeats = self._count_repeats(cells, targets, np.array(arrival_headings), verbs)

        headings = poses[:, 2].tolist()
        plans = zip(programs, routes, headings, verbs.tolist(), repeats.tolist(), strict=True)
        return Ragged.of(plan_actions(self.habits, *plan) for plan in plans)

    def _find_targets(
        self, commands: Sequence[Command], command_ids: np.ndarray, cells: np.ndarray
    ) -> np.ndarray:
        """Return `[example, 2]`: the cell of the first object that fits each command."""
        # Commands with the same senses form a group, whose scenes are searched all at once.
        groups: dict[tuple[int, ...], int] = {}
        group_of_command = []
        for command in commands:
            senses = tuple(self.senses_of(command))
            group_of_command.append(groups.setdefault(senses, len(groups)))
        group_of_example = np.array(group_of_command)[command_ids]

        flat_cells = cells.reshape(len(cells), -1)
        flat_targets = np.zeros(len(cells), np.int64)
        for senses, group in groups.items():
            in_group = group_of_example == group
            flat_targets[in_group] = referents(senses, flat_cells[in_group]).argmax(1)
        return np.stack(np.divmod(flat_targets, cells.shape[1]), axis=1)

    def _count_repeats(
        self, cells: np.ndarray, targets: np.ndarray, headings: np.ndarray, verbs: np.ndarray
    ) -> np.ndarray:
        """Return `[example]`: how many pushes or pulls move each target until it is blocked."""
        target_codes = cells[np.arange(len(cells)), targets[:, 0], targets[:, 1]]
        is_heavy = OBJECT_BITS[target_codes][:, self.doubled].any(1)
        distances = np.where(verbs == Action.WALK, 0, room_to_move(cells, targets, headings, verbs))
        return np.where(is_heavy, 2 * distances, distances)

    def to_json(self) -> dict[str, Any]:
        """Return the rules as JSON values, with each program as its text."""
        adverbs = {word: str(program) for word, program in self.adverbs.items()}
        rivals = {word: list(map(str, programs)) for word, programs in self.rivals.items()}
        return vars(self) | {"habits": self.habits._asdict(), "adverbs": adverbs, "rivals": rivals}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Rules":
        """Read what `to_json` returned."""
        adverbs = {word: Program.parse(text) for word, text in saved["adverbs"].items()}
        rivals = {word: list(map(Program.parse, texts)) for word, texts in saved["rivals"].items()}
        habits = Habits(**saved["habits"])
        fields: dict[str, Any] = saved | {"habits": habits, "adverbs": adverbs, "rivals": rivals}
        return cls(**fields)

    def __str__(self) -> str:
        width = max(map(len, [*self.senses, *self.verbs, *self.adverbs]), default=0) + 2

        lines = ["Words that pick the object"]
        for word, sense in sorted(self.senses.items(), key=lambda item: item[1]):
            lines.append(f"  {word:{width}}{SENSE_NAMES[sense]}")

        lines.append("Words that say what to do with it (with none of them, nothing)")
        for word, action in sorted(self.verbs.items()):
            lines.append(f"  {word:{width}}{ACTION_NAMES[action]} until blocked")
        if self.doubled:
            is_heavy = " or ".join(SENSE_NAMES[attribute] for attribute in self.doubled)
            lines.append(f"  two actions a cell if it {is_heavy}")

        lines.append("Routes")
        first_axis = "vertical" if self.habits.vertical_first else "horizontal"
        half_turn = ACTION_NAMES[self.habits.half_turn]
        lines.append(f"  {first_axis} moves first; a half turn is {half_turn} twice")

        lines.append("Adverbs")
        for word, program in sorted(self.adverbs.items()):
            lines.append(f"  {word:{width}}{program}")
            for rival in self.rivals.get(word, []):
                lines.append(f"  {'':{width}}  not ruled out: {rival}")

        if self.unexplained:
            lines.append(f"No consistent rule was found for: {', '.join(self.unexplained)}")
        lines.append(f"These rules reproduce {self.explained:.1f}% of the demonstrations studied.")
        return "\n".join(lines)


def _first_meaning(command: Command, meanings: Mapping[str, Meaning], default: Meaning) -> Meaning:
    """Return the meaning of the first word of a command that has one."""
    for word in command:
        if word in meanings:
            return meanings[word]
    return default


def read_commands(task: Task, tokens: np.ndarray) -> tuple[list[Command], np.ndarray]:
    """Return the distinct commands in `[example, position]` tokens, and each example's index."""
    distinct, command_ids = np.unique(tokens, axis=0, return_inverse=True)
    commands = [task.vocabulary.decode(row) for row in distinct.tolist()]
    return commands, command_ids.reshape(-1)


class RulePolicy(Planner):
    """Plans each whole episode from its first observation, by following some `Rules`."""

    has_fixed_input = True

    def __init__(self, rules: Rules, task: Task) -> None:
        self._rules = rules
        self._task = task

    def plan(self, observation: Observation) -> Ragged:
        """Return the actions for each episode of a batch."""
        commands, command_ids = read_commands(self._task, observation["command"])
        return self._rules.answer(commands, command_ids, observation["grid"])

    def inspect(self, observation: Observation) -> Insight:
        """Show how the first episode's command is understood."""
        command = self._task.vocabulary.decode(observation["command"][0])
        senses = self._rules.senses_of(command)
        notes = {"object": ", ".join(SENSE_NAMES[sense] for sense in senses)}
        for word in command:
            if word in self._rules.adverbs:
                notes[word] = str(self._rules.adverbs[word])
        return Insight(notes=notes)

    def analyze(self, dataset: object) -> dict[str, Any]:
        """Return the rules, to be stored in a result."""
        return {"rules": self._rules.to_json()}

    def report_sections(self, result: object) -> list[TextSection]:
        """Return the rules as a section of a report."""
        return [TextSection("What it has learned", str(self._rules))]
