"""Rewrites the tables in the README and the docs from the committed results.

A table stands between `<!-- table NAME -->` and `<!-- end -->`. NAME is a function in doc_tables/,
which returns a `TextTable` or Markdown.
"""

import argparse
import pkgutil
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import doc_tables
from doc_tables.built_in import with_short_notes
from doc_tables.composer_tables import draw_composer
from doc_tables.sources import named
from doc_tables.study_tables import draw_study
from doc_tables.thesis_tables import CAPTION_RUNS, ROW_NAMES
from gscan_agents import load_agent
from gscan_agents.experiments.report import charts
from gscan_agents.experiments.report.markdown import markdown_table
from gscan_env import Oracle, load, plot_endings, plot_paths, plot_strip, roll_out, save_figure

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

TABLE = re.compile(r"<!-- table (?P<name>\w+) -->\n.*?<!-- end -->", re.DOTALL)


def table_makers():
    """Return the functions that the modules of doc_tables/ define, by name."""
    makers = {}
    for module in pkgutil.iter_modules(doc_tables.__path__, "doc_tables."):
        for name, value in vars(import_module(module.name)).items():
            if getattr(value, "__module__", None) == module.name:
                makers[name] = value
    return makers


def rewritten(page):
    """Return a page's text with its tables made again."""
    makers = table_makers()

    def make_table(match):
        table = makers[match["name"]]()
        # The page's own text introduces the table, so it needs no title.
        text = table if isinstance(table, str) else markdown_table(replace(table, title=""))
        return f"<!-- table {match['name']} -->\n{with_short_notes(text, page)}<!-- end -->"

    return TABLE.sub(make_table, page.read_text("utf-8"))


def figures():
    """Yield each figure of the docs, with the name of its file in docs/images/."""
    ppo_runs = {"ppo": "PPO", "ppo-blind": "PPO, with the command hidden"}
    yield "ppo", charts.learning_curves(named("learning", ppo_runs))
    caption_runs = {label: ROW_NAMES[label] for label in CAPTION_RUNS}
    yield "captions", charts.learning_curves(named("thesis", caption_runs))
    yield "study", draw_study()
    yield "composer", draw_composer()

    data = load()
    blind = roll_out(load_agent("seq2seq-blind", data), data["C"])
    yield "endings", plot_endings(blind, title="seq2seq-blind")
    yield "paths", plot_paths(blind, title="seq2seq-blind")

    example = data["H"][12:13]
    episodes = {name: roll_out(load_agent(name, data), example) for name in ("seq2seq", "composer")}
    yield "strip", plot_strip(episodes)
    yield "reascan", plot_strip({"oracle": roll_out(Oracle(), load("reascan")["B2"][:1])})


def main():
    """Rewrite the pages, and the figures if that is asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figures", action="store_true", help="also draw the figures again")
    if parser.parse_args().figures:
        for name, figure in figures():
            save_figure(figure, ROOT / f"docs/images/{name}.png")
    for page in PAGES:
        page.write_text(rewritten(page), "utf-8")


if __name__ == "__main__":
    main()
