"""What a file says of its words: the word tables, each example's `meaning`, and our `rules`."""

from collections import defaultdict
from typing import Any

from gscan_env.core.adverbs import Program
from gscan_env.core.world import COLORS, SHAPES
from gscan_env.data.benchmark import Condition
from gscan_env.data.conditions import SHOTS, check_keys
from gscan_env.data.dataset import Dataset
from gscan_env.data.scene import command_words
from gscan_env.language.commands import OFFICIAL_PROGRAMS, Language, Words
from gscan_env.language.vocabulary import ENGLISH, SIZE_WORDS
from gscan_env.utils.errors import GscanError, brief, whole_number, within
from gscan_env.utils.files import check_format

WORD_TABLES = {
    "intransitive_verbs": ("walk",),
    "transitive_verbs": ("push", "pull"),
    "nouns": SHAPES,
    "adverbs": (),
    "color_adjectives": COLORS,
    "size_adjectives": SIZE_WORDS,
}
RULES_KEY, RULES_FORMAT, RULES_VERSION = "rules", "gscan-env rules", 2
"""Our one addition to the header: programs, habits and hold-outs, where they are not official."""


def _word_table(header: dict[str, Any], name: str) -> dict[str, str]:
    table = header.get(name) or {}
    if isinstance(table, list) and all(isinstance(word, str) for word in table):
        return {word: word for word in table}
    if not isinstance(table, dict) or not all(isinstance(m, str) for m in table.values()):
        raise GscanError(f"{name!r} must map words to their meanings, not be {brief(table)}")
    return table


class Glosses:
    """Each command's `meaning`. It may translate word for word, or it may be a paraphrase."""

    def __init__(self) -> None:
        self._meant: dict[Words, set[Words]] = defaultdict(set)

    def add(self, words: Words, meaning: Any) -> None:
        if meaning:
            self._meant[words].add(command_words(meaning))

    def word_meanings(self) -> dict[str, str]:
        """Words that are not English, and that stand for the same word wherever they stand."""
        seen: dict[str, set[str]] = defaultdict(set)
        for words, meanings in self._meant.items():
            for english in meanings:
                pairs = list(zip(words, english, strict=False))
                keeps_english = all(a == b for a, b in pairs if a in ENGLISH)
                aligned = len(words) == len(english) and keeps_english
                for word, meaning in pairs if aligned else ():
                    seen[word].add(meaning)
        return {word: min(meanings) for word, meanings in seen.items() if len(meanings) == 1}

    def paraphrases(self, lexicon: Language) -> dict[Words, Words]:
        return {
            words: min(meanings)
            for words, meanings in self._meant.items()
            if len(meanings) == 1 and lexicon.to_english(words) not in meanings
        }


def _rules(header: dict[str, Any]) -> dict[str, Any]:
    rules: dict[str, Any] | None = header.get(RULES_KEY)
    if rules is not None:
        check_format(rules, RULES_FORMAT, RULES_VERSION, f"the entry {RULES_KEY!r}")
    return rules or {}


def language_of(header: dict[str, Any], glosses: Glosses) -> Language:
    meanings = glosses.word_meanings()
    for name in (*WORD_TABLES, "location_preps"):
        meanings |= _word_table(header, name)
    meanings = {word: meaning for word, meaning in sorted(meanings.items()) if word != meaning}
    adverbs: dict[str, Program | None] = dict(OFFICIAL_PROGRAMS)
    for meaning in sorted(_word_table(header, "adverbs").values()):
        adverbs.setdefault(meaning, None)
    rules = _rules(header)
    for name, text in sorted(_word_table(rules, "adverb_programs").items()):
        with within(f"the program of {brief(name)}"):
            adverbs[name] = Program.parse(text)
    return Language(
        meanings,
        adverbs,
        vertical_first=bool(rules.get("vertical_first")),
        half_turns_right=bool(rules.get("half_turns_right")),
        paraphrases=glosses.paraphrases(Language(meanings)),
    )


def checked_hold_outs(held_out: Any) -> dict[str, Condition]:
    """Named conditions from a user or a file, with their keys checked."""
    if not isinstance(held_out, dict):
        raise GscanError(f"hold-outs are a table of names and conditions, not {brief(held_out)}")
    for name, condition in held_out.items():
        with within(f"the hold-out {name!r}"):
            if not name.strip() or not name.isprintable():
                raise GscanError("a split needs a name of printable characters")
            check_keys(condition, (SHOTS,))
            whole_number(SHOTS, condition.get(SHOTS, 0), 0)
            if not condition.keys() - {SHOTS}:
                raise GscanError("it needs a condition, such as verb = 'pull'")
    return held_out


def stated_hold_outs(header: dict[str, Any]) -> dict[str, Condition] | None:
    rules = _rules(header)
    return checked_hold_outs(rules["held_out"]) if "held_out" in rules else None


def _without_shots(held_out: dict[str, Condition]) -> dict[str, Condition]:
    """A split that is named after its adverb has the shots that train shows."""
    return {
        name: {"adverb": name}
        if condition.get("adverb") == name and len(condition) == 2
        else condition
        for name, condition in held_out.items()
    }


def rules_entry(dataset: Dataset) -> dict[str, Any]:
    """The header's entry, in the lowest version that can hold it; nothing for official rules."""
    language = dataset.language
    rules: dict[str, Any] = {
        "adverb_programs": {
            name: str(program)
            for name, program in language.adverbs.items()
            if program is not None and program != OFFICIAL_PROGRAMS.get(name)
        },
        "vertical_first": language.vertical_first,
        "half_turns_right": language.half_turns_right,
    }
    version = 1
    if _without_shots(dataset.held_out) != _without_shots(dataset.implied_conditions()):
        rules["held_out"], version = dataset.held_out, 2
    if version == 1 and not any(rules.values()):
        return {}
    return {RULES_KEY: {"format": RULES_FORMAT, "version": version, **rules}}
