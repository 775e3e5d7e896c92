"""The keys that Qiu et al. add to gSCAN's `dataset.txt`."""

from typing import Any

from gscan_env.data.storage import Table
from gscan_env.datasets.gscan.dialect import NONTERMINALS, GscanDialect, word_tables
from gscan_env.datasets.spatial.grammar import RELATIONS
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Command, Phrase, Words

_ROOT, _ARTICLE, _NOUN = "ROOT (0) -> VP (0)", "DP ({0}) -> 'a' NP ({0})", "NP ({0}) -> NN (0)"
_ADJECTIVE = "NP ({0}) -> JJ (0) NP ({0})"
_WALK, _MOVE = "VP (0) -> VV_intransitive (0) 'to' DP (0)", "VP (0) -> VV_transitive (0) DP (0)"
_PLACED, _PLACE = "NP (0) -> NP (0) PP (0)", "PP (0) -> LOC (0) DP (1)"


def _adjectives(phrase: Phrase, depth: int) -> list[str]:
    return [_ADJECTIVE.format(depth) for word in (phrase.color, phrase.size) if word]


def _word_class(word: str, command: Command) -> str:
    if word == command.verb:
        return "VV_intransitive" if word == "walk" else "VV_transitive"
    if word in RELATIONS:
        return "LOC"
    if any(word == phrase.shape for phrase in command.phrases):
        return "NN"
    return "JJ" if any(word in phrase for phrase in command.phrases) else ""


class SpatialDialect(GscanDialect):
    marks = frozenset({"location_preps", "location_prep", "LOC"})

    def header(self, table: Table) -> tuple[dict[str, Any], dict[str, Any]]:
        header, tables = super().header(table)
        plain = [_ROOT, _ARTICLE.format(0), _NOUN.format(0), _WALK, _MOVE, _ADJECTIVE.format(0)]
        placing = [_PLACED, _PLACE, *(rule.format(1) for rule in (_ARTICLE, _ADJECTIVE, _NOUN))]
        words = word_tables(table)
        lexicon = [f"{left} -> {w}" for name, left in NONTERMINALS.items() for w in words[name]]
        places = [f"LOC -> {relation}" for relation in RELATIONS]
        header |= {
            "type_grammar": "relation_normal",
            "grammar": ";".join([*plain, *placing, *lexicon, *places, ""]),
            "exclude_type_grammar": "normal",
            "exclude_grammar": ";".join([*plain, *lexicon, ""]),
            "percentage_train": 0.9,
        }
        return header, tables | {"location_preps": {name: name for name in RELATIONS}}

    def derivation(self, words: Words, command: Command) -> str:
        if command.adverb or not command.clauses:
            return ""  # the authors' grammar has no such command
        rules = [_NOUN.format(1), *_adjectives(command.clauses[0].reference, 1), _ARTICLE.format(1)]
        rules += [_PLACE, _NOUN.format(0), _PLACED, *_adjectives(command.head, 0)]
        rules += [_ARTICLE.format(0), _WALK if command.verb == "walk" else _MOVE, _ROOT]
        # A class stands before its first word, and lists all its words from the last to the first.
        entries: dict[str, list[str]] = {}
        for word in words:
            if name := _word_class(word, command):
                entries.setdefault(name, []).insert(0, f"{name} -> {word}")
            entries.setdefault(f"T:{word}", [])
        texts = ("NT:" + ":".join(uses) if uses else key for key, uses in entries.items())
        return ",".join(rules) + ";" + ",".join(texts)

    def entries(self, commands: CommandList, i: int) -> tuple[dict[str, Any], dict[str, Any]]:
        before, after = super().entries(commands, i)
        relation = "".join(clause.relation for clause in commands.outlines[i].clauses)
        return before, after | {"location_prep": relation}
