"""From a question to a table: can an agent that never pulled a green circle do so?

Usage: python demos/own_split.py [FOLDER] [STEPS]
"""

import sys
from pathlib import Path

import gscan_agents
import gscan_env

folder = Path(sys.argv[1] if sys.argv[1:] else "runs/tugs")
steps = int(sys.argv[2]) if sys.argv[2:] else 2000

tugs = {"verb": "pull", "target_color": "green", "target_shape": "circle", "shots": 3}
options = {"held_out": {"tugs": tugs}}
data = gscan_env.load(**options)
for example in data["tugs"].sample(3):
    print(example.mission, "->", ", ".join(action.text for action in example.actions))
print("the audit passed:", gscan_env.audit(data)["passed"])

for kind, settings in {"imitation": {"steps": steps}, "inducer": {}}.items():
    gscan_agents.train(kind, folder / kind, data=options, dev_examples=200, **settings)
    policy = gscan_agents.load_agent(folder / kind, data)
    gscan_env.evaluate(policy, data, ["A", "tugs"], limit=1000).save(folder / f"{kind}.json")

gscan_agents.write_report(folder, folder / "table.md")
print((folder / "table.md").read_text("utf-8"))
