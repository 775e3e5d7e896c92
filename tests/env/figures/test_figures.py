import shutil
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gscan_env
from gscan_agents import compare, write_report
from gscan_env import Oracle, RandomPolicy, evaluate


def test_a_file_is_what_its_suffix_says(gscan, here, data):
    for suffix in ("gif", "png", "svg", "pdf"):
        gscan("watch", "oracle", "random", "--save", f"a.{suffix}")
    for suffix in ("gif", "png"):
        with Image.open(f"a.{suffix}") as picture:
            assert picture.format == suffix.upper()
    tags = {node.tag.split("}")[1]: node for node in ET.parse("a.svg").iter()}
    assert "image" not in tags
    assert data["A"][0].mission in "".join(tags["svg"].itertext())
    pdf = Path("a.pdf").read_bytes()
    assert (b"/FontFile2" in pdf, b"/Subtype /Image" in pdf) == (True, False)
    assert "unknown ending" in gscan("watch", "oracle", "--save", "a.jpg", fails=True)


def test_the_endings_of_any_agent(data, gscan, here):
    class East:
        def act(self, observation):
            return np.where((observation["history"] == 2).sum(1) < 6, 2, 6)

    rollouts = gscan_env.roll_out(East(), data["A"].filter(adverb=None).sample(200))
    shares = gscan_env.plot_endings(rollouts).axes[0].collections[0].get_array().reshape(6, 6)
    assert shares[:, 5].sum() == pytest.approx(100)
    lines = gscan_env.plot_paths(rollouts).axes[0].lines
    assert [round(line.get_xdata()[-1]) for line in lines] == [5] * 16
    gscan("paths", "random", "--limit", 20, "--save", "p.svg")
    assert "paths on A" in Path("p.svg").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
@pytest.mark.parametrize("main", ["t.tex", "paper.tex"])
def test_latex_compiles(data, here, saved, main):
    sides = [
        [evaluate(policy, data, "A", limit=5, label=label, training_seed=s) for s in range(2)]
        for policy, label in ((Oracle(), "my_model 50% & #1 é β 字"), (RandomPolicy(), "[b]{"))
    ]
    for i, result in enumerate([*sides[0], *sides[1], compare(*sides)]):
        result.save(f"{i}.json")
    gscan_env.save_figure(gscan_env.plot_endings(sides[0][0]), "end_cells.pdf")
    write_report(".", "t.tex", figures="end_cells.pdf")
    paper = (
        r"\documentclass{article}\usepackage{graphicx}\begin{document}\input{t}End\end{document}"
    )
    saved(paper, "paper.tex")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", main], capture_output=True
    )
    assert done.returncode == 0, done.stdout[-800:]
