"""What a file says about its language, its hold-outs and its world.

The authors' files may use nonsense words. They give the English for each in the header's word
tables, and in each example's `meaning`. Our files add one entry to the header, `rules`, if the
adverbs' programs, the habits of route, the hold-outs or the world are not the official ones.
"""

from collections import defaultdict
from typing import Any

from gscan_env.core.actions import WALK
from gscan_env.core.adverbs import Program
from gscan_env.core.world import OFFICIAL, World
from gscan_env.data.benchmark import Benchmark, benchmark_named
from gscan_env.data.checks import command_words, number
from gscan_env.data.conditions import SHOTS, Condition, check_keys
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.world_entry import world_entry, world_from_entry
from gscan_env.language.commands import OFFICIAL_PROGRAMS, Language, Words
from gscan_env.language.vocabulary import ENGLISH, SIZE_WORDS
from gscan_env.utils.errors import GscanError, brief, whole_number, within
from gscan_env.utils.files import check_format

RULES_KEY = "rules"
RULES_FORMAT = "gscan-env rules"
RULES_VERSION = 3
_VERSION_WITHOUT_WORLD = 2
_VERSION_WITHOUT_HOLD_OUTS = 1


def words_by_class(world: World, adverbs: Words = ()) -> dict[str, Words]:
    """Return the header's entries that list words, each with its English words."""
    return {
        "intransitive_verbs": tuple(verb.name for verb in world.verbs if verb.action == WALK),
        "transitive_verbs": tuple(verb.name for verb in world.verbs if verb.action != WALK),
        "nouns": world.shapes,
        "adverbs": adverbs,
        "color_adjectives": world.colors,
        "size_adjectives": SIZE_WORDS,
    }


def _word_table(header: dict[str, Any], name: str) -> dict[str, str]:
    """Return one table, from each word to its meaning. In a list, words mean themselves."""
    table = header.get(name) or {}
    if isinstance(table, list) and all(isinstance(word, str) for word in table):
        return {word: word for word in table}
    if not isinstance(table, dict) or not all(isinstance(m, str) for m in table.values()):
        raise GscanError(f"{name!r} must map words to their meanings, not be {brief(table)}")
    return table


def _is_word_for_word(words: Words, english: Words) -> bool:
    """Return whether `english` could translate `words`, with English words left as they are."""
    if len(words) != len(english):
        return False
    pairs = zip(words, english, strict=True)
    return all(word == meaning for word, meaning in pairs if word in ENGLISH)


class Glosses:
    """Collects each command's `meaning`, which is a word-for-word translation or a paraphrase."""

    def __init__(self) -> None:
        self._meanings: dict[Words, set[Words]] = defaultdict(set)

    def add(self, words: Words, meaning: Any) -> None:
        """Note one example's command and its `meaning`, if it has one."""
        if meaning:
            self._meanings[words].add(command_words(meaning))

    def word_meanings(self) -> dict[str, str]:
        """Return the English for each word that is translated in the same way everywhere."""
        translations: dict[str, set[str]] = defaultdict(set)
        for words, meanings in self._meanings.items():
            for english in meanings:
                if _is_word_for_word(words, english):
                    for word, meaning in zip(words, english, strict=True):
                        translations[word].add(meaning)
        return {word: min(found) for word, found in translations.items() if len(found) == 1}

    def paraphrases(self, lexicon: Language) -> dict[Words, Words]:
        """Return the English for each command whose one meaning does not follow from its words."""
        return {
            words: min(meanings)
            for words, meanings in self._meanings.items()
            if len(meanings) == 1 and lexicon.to_english(words) not in meanings
        }


def _rules(header: dict[str, Any]) -> dict[str, Any]:
    rules: dict[str, Any] | None = header.get(RULES_KEY)
    if isinstance(rules, dict):
        # The authors write most numbers as texts, and so may a tool that rewrites their files.
        rules = rules | {"version": number(rules.get("version"))}
    if rules is not None:
        check_format(rules, RULES_FORMAT, RULES_VERSION, f"the entry {RULES_KEY!r}")
    return rules or {}


def language_of(header: dict[str, Any], glosses: Glosses) -> Language:
    """Return a file's language. Its word tables take precedence over its examples' meanings."""
    meanings = glosses.word_meanings()
    for name in (*words_by_class(OFFICIAL), "location_preps"):
        meanings |= _word_table(header, name)
    meanings = {word: meaning for word, meaning in sorted(meanings.items()) if word != meaning}

    # An adverb that is neither official nor in `rules` has no program, so the oracle skips it.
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


def stated_benchmark(header: dict[str, Any]) -> Benchmark | None:
    """Return gSCAN in the world that a file's header states, or None if it states no world."""
    rules = _rules(header)
    if "world" not in rules:
        return None
    with within(f"the world under {RULES_KEY!r}"):
        return benchmark_named().in_world(world_from_entry(rules["world"]))


def checked_hold_outs(held_out: Any) -> dict[str, Condition]:
    """Return named conditions from a user or a file, after checking their names and keys."""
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
    """Return the hold-outs in a file's header, or None if it leaves them to the splits' names."""
    rules = _rules(header)
    return checked_hold_outs(rules["held_out"]) if "held_out" in rules else None


def _without_implied_shots(held_out: dict[str, Condition]) -> dict[str, Condition]:
    """Drop the shots of each split named after its adverb. A reader counts them in train."""
    result = {}
    for name, condition in held_out.items():
        is_implied = condition.get("adverb") == name and condition.keys() == {"adverb", SHOTS}
        result[name] = {"adverb": name} if is_implied else condition
    return result


def rules_entry(dataset: Dataset) -> dict[str, Any]:
    """Return the header's entry `rules`, or nothing if all the dataset's rules are official.

    The entry has the lowest version that can hold it, so that older releases can read it.
    """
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
    implied = dataset.implied_conditions()
    if _without_implied_shots(dataset.held_out) != _without_implied_shots(implied):
        rules["held_out"] = dataset.held_out
    if dataset.benchmark.own_world is not None:
        rules["world"] = world_entry(dataset.world)

    if "world" in rules:
        version = RULES_VERSION
    elif "held_out" in rules:
        version = _VERSION_WITHOUT_WORLD
    elif any(rules.values()):
        version = _VERSION_WITHOUT_HOLD_OUTS
    else:
        return {}
    return {RULES_KEY: {"format": RULES_FORMAT, "version": version, **rules}}
