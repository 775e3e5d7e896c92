"""Decides whether the run in a folder is the one that is asked for, so that it may go on."""

import math
from collections.abc import Mapping
from typing import Any, NoReturn

from gscan_agents.api.config import BUDGET, Config
from gscan_agents.lookup import trust
from gscan_agents.lookup.kinds import Kind, with_budget
from gscan_agents.runs.folder import CHECKPOINT_FILE, MODEL_FILE, Run
from gscan_agents.runs.record import MAY_GROW, new_run
from gscan_agents.training.trial import behaviour_change_of
from gscan_env import Dataset, GscanError
from gscan_env.records.differences import CODE, SOURCE_WEIGHTS, differences, in_a_sentence

_FIELDS_THAT_STAY = (
    "kind",
    "code",
    "trial",
    "contents",
    "builds_on",
    "source_weights",
    "task",
    "progress",
    "model_checksum",
    "behaviour",
)
"""A resumed run keeps these as they are stored. The others follow from the present call."""


def _refuse(stored: Run, difference: str, hint: str = "") -> NoReturn:
    raise GscanError(
        f"{stored.folder} holds a run with {difference}. To resume it, give the options that it "
        f"was started with. Otherwise choose another folder.{hint}"
    )


def _check_record(stored: Run, asked: Run) -> None:
    """Refuse a run whose record differs. What its release did not record is no obstacle."""
    found = differences(stored, asked, ignoring=(*MAY_GROW, SOURCE_WEIGHTS))
    found = [each for each in found if each.certain]
    if found:
        was_edited = any(each.what == CODE for each in found)
        hint = trust.where_it_is_kept(stored.code) if was_edited else ""
        _refuse(stored, in_a_sentence(found), hint)


def _check_files(stored: Run) -> None:
    folder = stored.folder
    if (folder / MODEL_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
        raise GscanError(
            f"{folder} holds a model but no {CHECKPOINT_FILE} to go on from. "
            "It is left as it is; choose another folder"
        )
    stored.check_weights()


def _earlier_budgets(stored: Run, config: Config) -> list[str]:
    """Return the budgets that the run has had before this one. Refuse one that it has passed."""
    done = stored.progress
    is_same_budget = all(getattr(config, name) == stored.settings[name] for name in BUDGET)
    if is_same_budget or not done.step:
        return stored.earlier_budgets
    if done.step > (config.steps or math.inf) or done.seconds > 60 * (config.minutes or math.inf):
        _refuse(stored, f"{done.step:,} steps in {done.seconds:.0f} s, which is past this budget")
    limits = [f"{stored.settings[name]} {name}" for name in BUDGET if stored.settings[name]]
    return [*stored.earlier_budgets, f"{' or '.join(limits)} until step {done.step}"]


def resumed_run(
    stored: Run,
    kind: Kind,
    recipe: str | None,
    data: Dataset | Mapping[str, Any],
    settings: Mapping[str, Any],
) -> tuple[Run, Dataset]:
    """Return the record with which a stored run goes on, and its dataset, or raise an error.

    What the call leaves unsaid is taken from the stored run. Only the budget may change.
    """
    stored = stored.changed(given=kind, code=kind.upgraded_code(stored.code))
    # The kind and the code come first, since another agent could not even read the settings.
    _check_record(stored, stored.changed(kind=kind.name, code=kind.digests))
    if recipe not in (None, stored.recipe):
        _refuse(stored, f"recipe {stored.recipe}, not {recipe}")

    config = kind.agent.config.of(stored.settings | with_budget(settings))
    if not isinstance(data, Dataset):
        data = stored.data_spec(data).load()
    asked, dataset = new_run(stored.folder, kind, stored.recipe, data, config)
    _check_record(stored, asked)
    _check_files(stored)
    earlier_budgets = _earlier_budgets(stored, config)
    change = behaviour_change_of(stored, dataset)
    if change:
        _refuse(stored, f"code that behaved otherwise: {change}")

    run = asked.changed(**{name: stored[name] for name in _FIELDS_THAT_STAY})
    run.earlier_budgets = earlier_budgets
    if run.settings != stored.settings:
        run.trial = None  # a schedule may depend on the budget, so the trial is taken again
    return run, run.in_own_vocabulary(dataset)
