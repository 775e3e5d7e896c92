"""The keys of gSCAN's `dataset.txt`, as its authors write them."""

from typing import Any

from gscan_env.core.world import AGENT_CHANNEL, OBJECT_BITS, SIZES
from gscan_env.data.benchmark import Dialect
from gscan_env.data.formats.lexicon import WORD_TABLES
from gscan_env.data.storage import Table
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import OFFICIAL_PROGRAMS, Command, Words

NONTERMINALS = {
    "intransitive_verbs": "VV_intransitive",
    "transitive_verbs": "VV_transitive",
    "adverbs": "RB",
    "nouns": "NN",
    "color_adjectives": "JJ",
    "size_adjectives": "JJ",
}


def word_tables(table: Table) -> dict[str, dict[str, str]]:
    """Each class of words, with the English for each word."""
    language, used = table.language, set(table.commands.part("adverb")[0].tolist())
    adverbs = [a for a in language.adverbs if a in used or a not in OFFICIAL_PROGRAMS]
    return {
        name: dict(zip(language.from_english(english), english, strict=True))
        for name, english in (WORD_TABLES | {"adverbs": adverbs}).items()
    }


def size_entries(table: Table) -> dict[str, Any]:
    return {
        "grid_size": table.grid_size,
        "min_object_size": min(SIZES),
        "max_object_size": max(SIZES),
    }


class GscanDialect(Dialect):
    def header(self, table: Table) -> tuple[dict[str, Any], dict[str, Any]]:
        tables = word_tables(table)
        has_adverbs = bool(tables["adverbs"])
        rules = ["ROOT -> VP", "VP -> VP RB"] if has_adverbs else ["ROOT -> VP"]
        rules += ["VP -> VV_intrans 'to' DP", "VP -> VV_trans DP", "DP -> 'a' NP"]
        rules += ["NP -> JJ NP", "NP -> NN"]
        rules += [
            f"{left} -> {word}" for name, left in NONTERMINALS.items() for word in tables[name]
        ]
        header = size_entries(table) | {
            "type_grammar": "adverb" if has_adverbs else "normal",
            "grammar": ";".join(rules) + ";",
            "max_recursion": 1,
            "percentage_train": 0.9 if has_adverbs else 0.8,
        }
        return header, tables

    def derivation(self, words: Words, command: Command) -> str:
        """The parse in the authors' notation: grammar rules, then words."""
        walks = command.verb == "walk"
        first_adjective = 3 if walks else 2
        noun_at = len(words) - (2 if command.adverb else 1)
        adjectives = words[first_adjective:noun_at]
        rules = ["NP -> NN", *("NP -> JJ NP" for _ in adjectives), "DP -> 'a' NP"]
        rules.append("VP -> VV_intrans 'to' DP" if walks else "VP -> VV_trans DP")
        verb_class = "VV_intransitive" if walks else "VV_transitive"
        notes = {0: f"{verb_class} -> {words[0]}", noun_at: f"NN -> {words[noun_at]}"}
        if adjectives:
            notes[first_adjective] = ":".join(f"JJ -> {word}" for word in reversed(adjectives))
        if command.adverb:
            rules.append("VP -> VP RB")
            notes[noun_at + 1] = f"RB -> {words[-1]}"
        entries = [f"T:{w},NT:{notes[i]}" if i in notes else f"T:{w}" for i, w in enumerate(words)]
        return ",".join([*rules, "ROOT -> VP"]) + ";" + ",".join(entries)

    def entries(self, commands: CommandList, i: int) -> tuple[dict[str, Any], dict[str, Any]]:
        words, command = commands[i], commands.outlines[i]
        english = commands.language.to_english(words)
        parses = words not in commands.language.paraphrases and commands.grammar.accepts(
            english, command
        )
        after = {
            "verb_in_command": words[0],
            "manner": command.adverb,
            "referred_target": f"{command.size} {command.color} {command.shape}",
        }
        return {"derivation": self.derivation(words, command) if parses else ""}, after

    def vector(self, code: int) -> str:
        return "".join(map(str, OBJECT_BITS[code, :AGENT_CHANNEL]))
