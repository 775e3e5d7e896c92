"""Rewrites the tables in the README and the docs, and with --figures the figures, from the results.

A table stands between `<!-- table NAME -->` and `<!-- end -->`; NAME is a function in doc_tables.
"""

import pkgutil
import re
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import doc_tables
from doc_tables.composer_tables import draw_composer
from doc_tables.sources import group
from doc_tables.thesis_tables import CAPTION_RUNS
from gscan_agents import load_agent
from gscan_agents.experiments.report import charts
from gscan_agents.experiments.report.markdown import markdown_table
from gscan_env import Oracle, load, plot_endings, plot_paths, plot_strip, roll_out, save_figure

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MAKERS = {
    name: maker
    for module in pkgutil.iter_modules(doc_tables.__path__, "doc_tables.")
    for name, maker in vars(import_module(module.name)).items()
    if getattr(maker, "__module__", None) == module.name
}


def rewritten(page):
    said = set()

    def once(note):
        text = "Built in: as above." if note[0] in said else note[0]
        said.add(note[0])
        return text

    def fill(match):
        made = MAKERS[match[2]]()
        text = made if isinstance(made, str) else markdown_table(replace(made, title=""))
        return f"{match[1]}{re.sub('Built in: .*', once, text)}<!-- end -->"

    return re.sub(
        r"(<!-- table (\w+) -->\n).*?<!-- end -->", fill, page.read_text("utf-8"), flags=re.S
    )


def figures():
    yield "ppo", charts.learning_curves([group("learning", name) for name in ("ppo", "ppo-blind")])
    yield "captions", charts.learning_curves([group("thesis", name) for name in CAPTION_RUNS])
    yield "composer", draw_composer()
    data = load()
    blind = roll_out(load_agent("seq2seq-blind", data), data["C"])
    yield "endings", plot_endings(blind, title="seq2seq-blind")
    yield "paths", plot_paths(blind, title="seq2seq-blind")
    agents = {name: load_agent(name, data) for name in ("seq2seq", "composer")}
    yield "strip", plot_strip({name: roll_out(p, data["H"][12:13]) for name, p in agents.items()})
    yield "reascan", plot_strip({"oracle": roll_out(Oracle(), load("reascan")["B2"][:1])})


if __name__ == "__main__":
    for name, figure in figures() if "--figures" in sys.argv else ():
        save_figure(figure, ROOT / f"docs/images/{name}.png")
    for page in PAGES:
        page.write_text(rewritten(page), "utf-8")
