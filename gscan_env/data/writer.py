"""Writes a `dataset.txt` with everything that the authors' files have."""

import gzip
import json
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gscan_env.data.dataset import Dataset
from gscan_env.data.reader import RULES_FORMAT, RULES_KEY, RULES_VERSION, WORD_TABLES
from gscan_env.data.records import actions_text, derivation, situation_json
from gscan_env.data.splits import OFFICIAL_KEYS
from gscan_env.data.table import Table
from gscan_env.files import PathLike, atomic_write
from gscan_env.language.captions import caption, caption_level
from gscan_env.language.commands import OFFICIAL_PROGRAMS, Language
from gscan_env.progress import progress_bar
from gscan_env.world.state import SIZES

_NONTERMINALS = {
    "intransitive_verbs": "VV_intransitive",
    "transitive_verbs": "VV_transitive",
    "adverbs": "RB",
    "nouns": "NN",
    "color_adjectives": "JJ",
    "size_adjectives": "JJ",
}


def _word_tables(table: Table) -> dict[str, dict[str, str]]:
    language, used = table.language, {outline.adverb for outline in table.outlines}
    adverbs = [a for a in language.adverbs if a in used or a not in OFFICIAL_PROGRAMS]
    tables = {}
    for name, english in (WORD_TABLES | {"adverbs": adverbs}).items():
        tables[name] = dict(zip(language.from_english(english), english, strict=True))
    return tables


def _header(dataset: Dataset, tables: dict[str, dict[str, str]]) -> dict[str, Any]:
    has_adverbs = bool(tables["adverbs"])
    rules = ["ROOT -> VP", *["VP -> VP RB"] * has_adverbs, "VP -> VV_intrans 'to' DP"]
    rules += ["VP -> VV_trans DP", "DP -> 'a' NP", "NP -> JJ NP", "NP -> NN"]
    rules += [f"{left} -> {word}" for name, left in _NONTERMINALS.items() for word in tables[name]]
    header: dict[str, Any] = {
        "grid_size": dataset.grid_size,
        "type_grammar": "adverb" if has_adverbs else "normal",
        "grammar": ";".join(rules) + ";",
        "min_object_size": min(SIZES),
        "max_object_size": max(SIZES),
        "max_recursion": 1,
        "percentage_train": 0.9 if has_adverbs else 0.8,
    }
    language = dataset.language
    programs = {
        name: str(program)
        for name, program in language.adverbs.items()
        if program is not None and program != OFFICIAL_PROGRAMS.get(name)
    }
    if programs or language.vertical_first or language.half_turns_right:
        header[RULES_KEY] = {
            "format": RULES_FORMAT,
            "version": RULES_VERSION,
            "adverb_programs": programs,
            "vertical_first": language.vertical_first,
            "half_turns_right": language.half_turns_right,
        }
    return header


def _command_json(language: Language, words: tuple[str, ...]) -> tuple[str, str]:
    """The entries that stand before and after an example's situation and actions."""
    command = language.outline(words)
    before = {
        "command": ",".join(words),
        "meaning": ",".join(language.to_english(words)),
        "derivation": derivation(language, words),
    }
    after = {
        "verb_in_command": words[0],
        "manner": command.adverb,
        "referred_target": f"{command.size} {command.color} {command.shape}",
    }
    return json.dumps(before)[1:-1], json.dumps(after)[1:-1]


def _text(dataset: Dataset, captions: str | None, progress: bool) -> Iterator[str]:
    table = dataset.table
    tables = _word_tables(table)
    commands = [_command_json(table.language, words) for words in table.commands]
    yield json.dumps(_header(dataset, tables))[:-1] + ', "examples": {'
    total = sum(map(len, dataset.values()))
    with progress_bar("writing", total, progress) as advance:
        for s, name in enumerate(dict.fromkeys([*OFFICIAL_KEYS, *dataset])):
            yield f"{',' * (s > 0)}\n{json.dumps(OFFICIAL_KEYS.get(name, name))}: ["
            for i, row in enumerate(dataset.rows.get(name, ())):
                before, after = commands[table.facts[row]["command"]]
                if captions:
                    text = caption(table.cells[row], table.facts[row]["agent"], captions)
                    after += f', "caption": {json.dumps(text)}'
                yield (
                    f'{"," * (i > 0)}\n{{{before}, "situation": {situation_json(table, row)}, '
                    f'"target_commands": "{actions_text(table.actions[row])}", {after}}}'
                )
                if i % 1000 == 999:
                    advance(1000)
            yield "]"
    yield "},\n" + json.dumps(tables)[1:] + "\n"


def write_dataset(
    dataset: Dataset, path: PathLike, *, captions: str | None = None, progress: bool = False
) -> None:
    """Write the authors' format, compressed if the name ends in .gz or .zip.

    `captions` names a level at which each example gets a `caption` entry.
    """
    suffix = Path(path).suffix.lower()
    captions = captions and caption_level(captions)
    with ExitStack() as stack:
        file: Any = stack.enter_context(atomic_write(path))
        # Neither archive records a time, so the same data gives the same bytes.
        if suffix == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0))
        elif suffix == ".zip":
            member = zipfile.ZipInfo("dataset.txt")
            member.compress_type = zipfile.ZIP_DEFLATED
            archive = stack.enter_context(zipfile.ZipFile(file, "w"))
            file = stack.enter_context(archive.open(member, "w", force_zip64=True))
        for piece in _text(dataset, captions, progress):
            file.write(piece.encode())
