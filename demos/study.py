"""From augmented data to a page of a paper. Usage: python demos/study.py [FOLDER] [STEPS]"""

import shutil
import subprocess
import sys
from pathlib import Path

import gscan_env
from gscan_agents import load_agent, train, write_report

out = Path(sys.argv[1] if sys.argv[1:] else "runs/study")
model = f"{Path(__file__).parent / 'own_model.py'}:Pointer"
budget = {"steps": int(sys.argv[2]) if sys.argv[2:] else 1500, "batch_size": 64, "evaluations": 1}

for fraction in (0.01, 0.1, 1.0):
    data = gscan_env.load(train_fraction=fraction)
    some = data["train"].sample(200)  # the same scenes, with the agent facing south
    data = data.with_train([e.edited(agent=e.agent._replace(heading=1)) for e in some])
    for seed in (0, 1):
        run = train(model, out / f"{fraction}-{seed}", data=data, seed=seed, **budget)
        policy = load_agent(run.folder, data)
        label = f"Pointer train_fraction={fraction}"
        result = gscan_env.evaluate(policy, data, ["A", "H"], limit=1000, label=label)
        result.save(out / f"{fraction}-{seed}.json")

rows = result.to_frame(by="example").query("split == 'pull_spinning' and not exact_match")
failure = [data["H"][rows.sort_values("length")["index"].iloc[0]]]
agents = {"Pointer": policy, "oracle": gscan_env.Oracle()}
strip = gscan_env.plot_strip({name: gscan_env.roll_out(p, failure) for name, p in agents.items()})
gscan_env.save_figure(strip, out / "failure.pdf")

options = {"against": label, "curve": "train_fraction", "published": False}
write_report(out, out / "page.tex", figures=out / "failure.pdf", **options)
if shutil.which("pdflatex"):
    subprocess.run(["pdflatex", "-interaction=batchmode", "page.tex"], cwd=out, check=True)
print(f"Wrote {out / 'page.tex'}, and with pdflatex its PDF")
