"""The keys that Qiu et al. add to gSCAN's `dataset.txt`."""

from typing import Any

from gscan_env.data.storage import Table
from gscan_env.datasets.gscan.dialect import GscanDialect, lexical_rules, verb_symbol
from gscan_env.datasets.spatial.grammar import RELATIONS
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Command, Phrase, Words
from gscan_env.language.grammar import present

# The authors number each symbol by its depth, which is 0 in the head and 1 in the reference.
_HEAD, _REFERENCE = 0, 1
_ROOT_RULE = "ROOT (0) -> VP (0)"
_WALK_RULE = "VP (0) -> VV_intransitive (0) 'to' DP (0)"
_TRANSITIVE_RULE = "VP (0) -> VV_transitive (0) DP (0)"
_MODIFIER_RULE = "NP (0) -> NP (0) PP (0)"
_RELATION_RULE = "PP (0) -> LOC (0) DP (1)"


def _article_rule(depth: int) -> str:
    return f"DP ({depth}) -> 'a' NP ({depth})"


def _noun_rule(depth: int) -> str:
    return f"NP ({depth}) -> NN (0)"


def _adjective_rule(depth: int) -> str:
    return f"NP ({depth}) -> JJ (0) NP ({depth})"


def _adjective_rules(phrase: Phrase, depth: int) -> list[str]:
    return [_adjective_rule(depth) for _ in present(phrase.color, phrase.size)]


def _symbol_of(word: str, command: Command) -> str | None:
    """Return the grammar's symbol for a word of a command. "to" and "a" have none."""
    if word == command.verb:
        return verb_symbol(word)
    if word in RELATIONS:
        return "LOC"
    if any(word == phrase.shape for phrase in command.phrases):
        return "NN"
    if any(word in phrase for phrase in command.phrases):
        return "JJ"
    return None


class SpatialDialect(GscanDialect):
    """gSCAN's keys, with the authors' larger grammar and each command's relation."""

    marks = frozenset({"location_preps", "location_prep", "LOC"})

    def header(self, table: Table) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the grammar, which stands before the examples, and the words, which follow."""
        header, tables = super().header(table)
        simple_rules = [
            _ROOT_RULE,
            _article_rule(_HEAD),
            _noun_rule(_HEAD),
            _WALK_RULE,
            _TRANSITIVE_RULE,
            _adjective_rule(_HEAD),
        ]
        relation_rules = [
            _MODIFIER_RULE,
            _RELATION_RULE,
            _article_rule(_REFERENCE),
            _adjective_rule(_REFERENCE),
            _noun_rule(_REFERENCE),
        ]
        words = lexical_rules(tables)
        relations = [f"LOC -> {relation}" for relation in RELATIONS]

        # The authors' commands are those of their grammar that gSCAN's grammar does not have.
        header |= {
            "type_grammar": "relation_normal",
            "grammar": ";".join(simple_rules + relation_rules + words + relations) + ";",
            "exclude_type_grammar": "normal",
            "exclude_grammar": ";".join(simple_rules + words) + ";",
            "percentage_train": 0.9,
        }
        return header, tables | {"location_preps": {name: name for name in RELATIONS}}

    def derivation(self, words: Words, command: Command) -> str:
        """Return the parse in the authors' notation, or "" if their grammar lacks the command."""
        if command.adverb or not command.clauses:
            return ""
        rules = [
            _noun_rule(_REFERENCE),
            *_adjective_rules(command.clauses[0].reference, _REFERENCE),
            _article_rule(_REFERENCE),
            _RELATION_RULE,
            _noun_rule(_HEAD),
            _MODIFIER_RULE,
            *_adjective_rules(command.head, _HEAD),
            _article_rule(_HEAD),
            _WALK_RULE if command.verb == "walk" else _TRANSITIVE_RULE,
            _ROOT_RULE,
        ]

        # Each distinct word is a terminal. A symbol stands before its first word, and lists the
        # rules for all its words, from the last to the first.
        symbols = [_symbol_of(word, command) for word in words]
        entries = []
        for word, symbol in zip(words, symbols, strict=True):
            if symbol is not None:
                its_words = [words[i] for i in reversed(range(len(words))) if symbols[i] == symbol]
                entries.append("NT:" + ":".join(f"{symbol} -> {each}" for each in its_words))
            entries.append(f"T:{word}")
        return ",".join(rules) + ";" + ",".join(dict.fromkeys(entries))

    def entries(self, commands: CommandList, i: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return gSCAN's entries for command `i`, and its relation."""
        before, after = super().entries(commands, i)
        clauses = commands.outlines[i].clauses
        return before, after | {"location_prep": clauses[0].relation if clauses else ""}
