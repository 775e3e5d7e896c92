"""From a question to a table: can an agent that never pulled a green circle do so?"""

import argparse
from pathlib import Path

import gscan_agents
import gscan_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, default=Path("runs/tugs"))
parser.add_argument("steps", nargs="?", type=int, default=2000, help="of the imitation agent")
arguments = parser.parse_args()
folder, steps = arguments.folder, arguments.steps

# The examples that meet this condition leave train, all but three, and form the split "tugs".
tugs = {"verb": "pull", "target_color": "green", "target_shape": "circle", "shots": 3}
options = {"held_out": {"tugs": tugs}}
data = gscan_env.load(**options)
for example in data["tugs"].sample(3):
    print(example.mission, "->", ", ".join(action.text for action in example.actions))
print("the audit passed:", gscan_env.audit(data)["passed"])

# Train two agents on that data, and score each on the random split and on the new one.
for kind, settings in {"imitation": {"steps": steps}, "inducer": {}}.items():
    gscan_agents.train(kind, folder / kind, data=options, dev_examples=200, **settings)
    policy = gscan_agents.load_agent(folder / kind, data)
    gscan_env.evaluate(policy, data, ["A", "tugs"], limit=1000).save(folder / f"{kind}.json")

gscan_agents.write_report(folder, folder / "table.md")
print((folder / "table.md").read_text("utf-8"))
