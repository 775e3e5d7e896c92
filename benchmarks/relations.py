"""Sets the generated ReaSCAN and spatial data beside samples of the authors' own.

Usage: python benchmarks/relations.py FOLDER   (needs scikit-learn; see SAMPLES for the files)
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np

import gscan_env
from gscan_env.datasets.reascan.generator import examples_for
from gscan_env.datasets.reascan.grammar import GRAMMAR
from gscan_env.evaluation.results import hardware
from gscan_env.language.vocabulary import ADVERBS
from gscan_env.utils.files import write_json
from relation_features import command_features, features

SAMPLES = {
    "official": "public/ReaSCAN-compositional-demo.zip",  # the published P3 test set
    "commands": "public/reascan-browser-metadata.js.gz",  # official, with nothing held out
    "later": "generated/reascan-sample.txt.gz",  # from the authors' later code
    "spatial": "generated/spatial-sample.txt.gz",
}


def outlines(examples):
    return [examples.commands.outlines[i] for i in examples.command_ids]


def told_apart(theirs, ours):
    """A classifier's accuracy on as many of each, on commands that it has not seen."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import GroupKFold, cross_val_score

    count = min(len(theirs), len(ours))
    sides = theirs.sample(count), ours.sample(count)
    rows = np.vstack([np.column_stack(list(features(side).values())) for side in sides])
    groups = [str([c.phrases, [x.relation for x in c.clauses]]) for s in sides for c in outlines(s)]
    model = HistGradientBoostingClassifier(max_depth=4, early_stopping=False)
    labels = np.arange(2).repeat(count)
    scores = cross_val_score(model, rows, labels, groups=groups, cv=GroupKFold(5))
    return {"examples": 2 * count, "accuracy": round(100 * float(scores.mean()), 1)}


def beside(theirs, ours):
    """For each feature: their mean, ours, and the gap in standard errors."""
    found = {}
    for name in theirs:
        a, b = (np.ma.masked_invalid(side[name]).compressed() for side in (theirs, ours))
        if len(a) and len(b):
            error = np.sqrt(np.r_[a, b].var() * (1 / len(a) + 1 / len(b))) or 1
            figures = a.mean(), b.mean(), (b.mean() - a.mean()) / error
            found[name] = [round(float(figure), 3) for figure in figures]
    return found


def pairs(folder, reascan, spatial):
    """Samples of theirs, each with examples of ours that were drawn alike."""
    theirs = {k: gscan_env.load(folder / SAMPLES[k]) for k in ("official", "later", "spatial")}
    yield "spatial train", theirs["spatial"]["train"], spatial["train"].sample(20_000)
    ours = reascan["train"].filter(pattern="P3").sample(20_000)
    yield "ReaSCAN train, P3", theirs["official"]["random"], ours
    # Their sample gave a command few draws, and so lacks the hard ones. Ours has the same commands.
    for name in ("p1", "p2", "C2"):
        sample = theirs["later"][name]
        yield f"ReaSCAN {name.upper()}", sample, examples_for(outlines(sample), 4)


def official_commands(folder, reascan):
    text = gzip.decompress((folder / SAMPLES["commands"]).read_bytes()).decode()
    listed = json.loads(text[text.index("[") : text.rindex("]") + 1])
    # A1 to A3 are cut down, but the table still has every example that was drawn.
    drawn = gscan_env.Examples(reascan.table, np.arange(len(reascan.table)))
    for key, pattern in {"p2": "P2", "p3": "P3", "p4": "P4", "-e": "nested"}.items():
        words = [tuple(each["command"].split()) for each in listed if each["pattern"] == key]
        ours = outlines(drawn.filter(pattern=pattern).sample(20_000))
        theirs = [GRAMMAR.outline(each, ADVERBS) for each in words]
        yield f"ReaSCAN {pattern} commands", command_features(theirs), command_features(ours)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    sets = {name: gscan_env.load(name) for name in ("reascan", "spatial")}
    found = {"statistics": {}, "classifiers": {}}
    for name, theirs, ours in pairs(folder, **sets):
        found["statistics"][name] = beside(features(theirs), features(ours))
        found["classifiers"][name] = told_apart(theirs, ours)
    for name, theirs, ours in official_commands(folder, sets["reascan"]):
        found["statistics"][name] = beside(theirs, ours)
    official, later = (gscan_env.load(folder / SAMPLES[name]) for name in ("official", "later"))
    # Two generators of the authors' own show what the classifier can find.
    found["classifiers"]["control"] = told_apart(official["random"], later["p3"])
    found["sizes"] = {name: {k: len(v) for k, v in data.items()} for name, data in sets.items()}
    about = {"command": "python benchmarks/relations.py FOLDER", "seed": 0, "hardware": hardware()}
    about["fingerprints"] = {name: data.fingerprint for name, data in sets.items()}
    document = {"format": "gscan-env relations", "version": 2, **about, **found}
    write_json(Path(__file__).parent / "results/relations.json", document)
