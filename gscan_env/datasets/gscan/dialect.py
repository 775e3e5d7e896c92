"""The keys of gSCAN's `dataset.txt`, as its authors write them."""

from typing import Any

from gscan_env.core.grids import bits_by_code
from gscan_env.core.world import SIZES, World
from gscan_env.data.benchmark import Dialect
from gscan_env.data.formats.lexicon import words_by_class
from gscan_env.data.storage import Table
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import OFFICIAL_PROGRAMS, Command, Words
from gscan_env.language.grammar import verb_words

_NONTERMINALS = {
    "intransitive_verbs": "VV_intransitive",
    "transitive_verbs": "VV_transitive",
    "adverbs": "RB",
    "nouns": "NN",
    "color_adjectives": "JJ",
    "size_adjectives": "JJ",
}
"""The symbol in the authors' grammar for each class of words."""

_ROOT_RULE = "ROOT -> VP"
_ADVERB_RULE = "VP -> VP RB"
_WALK_RULE = "VP -> VV_intrans 'to' DP"
_TRANSITIVE_RULE = "VP -> VV_trans DP"
_ARTICLE_RULE = "DP -> 'a' NP"
_ADJECTIVE_RULE = "NP -> JJ NP"
_NOUN_RULE = "NP -> NN"


def word_tables(table: Table) -> dict[str, dict[str, str]]:
    """Return the dataset's words by their class, each with its English meaning."""
    language = table.language
    used_adverbs, _ = table.commands.part("adverb")
    unused_official = set(OFFICIAL_PROGRAMS) - set(used_adverbs.tolist())
    adverbs = tuple(adverb for adverb in language.adverbs if adverb not in unused_official)

    tables = {}
    for word_class, english in words_by_class(table.world, adverbs).items():
        tables[word_class] = dict(zip(language.from_english(english), english, strict=True))
    return tables


def lexical_rules(tables: dict[str, dict[str, str]]) -> list[str]:
    """Return a rule such as "NN -> circle" for each word of the `word_tables`."""
    rules = []
    for word_class, symbol in _NONTERMINALS.items():
        rules += [f"{symbol} -> {word}" for word in tables[word_class]]
    return rules


def verb_symbol(verb: str) -> str:
    """Return the symbol in the authors' grammar for an English verb."""
    return "VV_intransitive" if verb == "walk" else "VV_transitive"


def size_entries(table: Table) -> dict[str, Any]:
    """Return the entries of the header that give the sizes of the grid and of objects."""
    return {
        "grid_size": table.grid_size,
        "min_object_size": min(SIZES),
        "max_object_size": max(SIZES),
    }


class GscanDialect(Dialect):
    """Writes what the authors' loader expects, including each command's derivation."""

    def header(self, table: Table) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the grammar, which stands before the examples, and the words, which follow."""
        tables = word_tables(table)
        has_adverbs = bool(tables["adverbs"])

        rules = [_ROOT_RULE]
        if has_adverbs:
            rules.append(_ADVERB_RULE)
        rules += [_WALK_RULE, _TRANSITIVE_RULE, _ARTICLE_RULE, _ADJECTIVE_RULE, _NOUN_RULE]
        rules += lexical_rules(tables)

        header = size_entries(table) | {
            "type_grammar": "adverb" if has_adverbs else "normal",
            "grammar": ";".join(rules) + ";",
            "max_recursion": 1,
            "percentage_train": 0.9 if has_adverbs else 0.8,
        }
        return header, tables

    def derivation(self, words: Words, command: Command) -> str:
        """Return the parse in the authors' notation: the rules bottom-up, then the words."""
        first_adjective = len(verb_words(command.verb)) + 1  # It follows the verb and "a".
        noun = len(words) - 2 if command.adverb else len(words) - 1
        adjectives = words[first_adjective:noun]

        rules = [_NOUN_RULE, *[_ADJECTIVE_RULE] * len(adjectives), _ARTICLE_RULE]
        rules.append(_WALK_RULE if command.verb == "walk" else _TRANSITIVE_RULE)
        if command.adverb:
            rules.append(_ADVERB_RULE)
        rules.append(_ROOT_RULE)

        # Each word is a terminal, and the first word of a class is followed by the class's rules.
        entries = [f"T:{word}" for word in words]
        entries[0] += f",NT:{verb_symbol(command.verb)} -> {words[0]}"
        if adjectives:
            adjective_rules = ":".join(f"JJ -> {word}" for word in reversed(adjectives))
            entries[first_adjective] += f",NT:{adjective_rules}"
        entries[noun] += f",NT:NN -> {words[noun]}"
        if command.adverb:
            entries[-1] += f",NT:RB -> {words[-1]}"
        return ",".join(rules) + ";" + ",".join(entries)

    def entries(self, commands: CommandList, i: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the entries of an example that follow from command `i` alone."""
        words = commands[i]
        command = commands.outlines[i]
        language = commands.language

        derivation = ""
        is_paraphrase = words in language.paraphrases
        if not is_paraphrase and commands.grammar.accepts(language.to_english(words), command):
            derivation = self.derivation(words, command)

        after = {
            "verb_in_command": words[0],
            "manner": command.adverb,
            "referred_target": f"{command.size} {command.color} {command.shape}",
        }
        return {"derivation": derivation}, after

    def vector(self, code: int, world: World) -> str:
        """Return an object's channels of the grid as a text of zeros and ones."""
        return "".join(map(str, bits_by_code(world, world.attribute_channels)[code]))
