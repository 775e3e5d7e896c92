"""From augmented data to a page of a paper."""

import argparse
import shutil
import subprocess
from pathlib import Path

import gscan_env
from gscan_agents import load_agent, train, write_report

MODEL = f"{Path(__file__).parent / 'own_model.py'}:Pointer"
SOUTH = 1

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, default=Path("runs/study"))
parser.add_argument("steps", nargs="?", type=int, default=1500, help="of each of the six runs")
arguments = parser.parse_args()
out = arguments.folder
budget = {"steps": arguments.steps, "batch_size": 64, "evaluations": 1}

# 1. Train and score two seeds on each share of train, with some edited examples added.
for fraction in (0.01, 0.1, 1.0):
    data = gscan_env.load(train_fraction=fraction)
    facing_south = [
        example.edited(agent=example.agent._replace(heading=SOUTH))
        for example in data["train"].sample(200)
    ]
    data = data.with_train(facing_south)
    for seed in (0, 1):
        run = train(MODEL, out / f"{fraction}-{seed}", data=data, seed=seed, **budget)
        policy = load_agent(run.folder, data)
        label = f"Pointer train_fraction={fraction}"
        result = gscan_env.evaluate(policy, data, ["A", "H"], limit=1000, label=label)
        result.save(out / f"{fraction}-{seed}.json")

# 2. Draw the last model's shortest failure in H, beside the right answer.
failures = result.to_frame(by="example").query("split == 'pull_spinning' and not exact_match")
shortest = data["H"][failures.sort_values("length")["index"].iloc[0]]
agents = {"Pointer": policy, "oracle": gscan_env.Oracle()}
episodes = {name: gscan_env.roll_out(agent, [shortest]) for name, agent in agents.items()}
strip = gscan_env.plot_strip(episodes)
gscan_env.save_figure(strip, out / "failure.pdf")

# 3. Write the page: a table, a curve over the share of train, and that figure.
options = {"against": label, "curve": "train_fraction", "published": False}
write_report(out, out / "page.tex", figures=out / "failure.pdf", **options)
if shutil.which("pdflatex"):
    subprocess.run(["pdflatex", "-interaction=batchmode", "page.tex"], cwd=out, check=True)
print(f"Wrote {out / 'page.tex'}, and with pdflatex its PDF")
