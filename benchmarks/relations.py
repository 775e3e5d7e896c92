"""Compares our generated ReaSCAN and spatial data with samples of the authors' own.

It compares the mean of each feature in relation_features.py, and trains a classifier to tell the
two sources apart. It needs scikit-learn.
"""

import argparse
import gzip
import json
from pathlib import Path

import numpy as np

import gscan_env
from gscan_env.datasets.reascan.examples import examples_for
from gscan_env.datasets.reascan.grammar import GRAMMAR
from gscan_env.language.vocabulary import ADVERBS
from gscan_env.records.hardware import hardware
from gscan_env.utils.files import write_json
from relation_features import command_features, features, outlines

SAMPLES = {
    "official": "public/ReaSCAN-compositional-demo.zip",  # the published P3 test set
    "commands": "public/reascan-browser-metadata.js.gz",  # official, with nothing held out
    "later": "generated/reascan-sample.txt.gz",  # from the authors' later code
    "spatial": "generated/spatial-sample.txt.gz",
}
OUR_SAMPLE_SIZE = 20_000
PATTERN_OF_THEIR_KEY = {"p2": "P2", "p3": "P3", "p4": "P4", "-e": "nested"}


def classifier_accuracy(theirs, ours):
    """Return how well a classifier tells two sets of examples apart. 50% means not at all."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import GroupKFold, cross_val_score

    count = min(len(theirs), len(ours))
    samples = theirs.sample(count), ours.sample(count)
    # [2 * count, feature]
    inputs = np.vstack([np.column_stack(list(features(sample).values())) for sample in samples])
    labels = np.repeat([0, 1], count)

    # It is tested on commands that it has not seen, so that it cannot learn them by heart.
    folds = [
        str([command.phrases, [clause.relation for clause in command.clauses]])
        for sample in samples
        for command in outlines(sample)
    ]
    model = HistGradientBoostingClassifier(max_depth=4, early_stopping=False)
    scores = cross_val_score(model, inputs, labels, groups=folds, cv=GroupKFold(5))
    return {"examples": 2 * count, "accuracy": round(100 * float(scores.mean()), 1)}


def compare_means(their_features, our_features):
    """Return, for each feature, their mean, our mean, and the difference in standard errors."""
    compared = {}
    for name in their_features:
        theirs = np.ma.masked_invalid(their_features[name]).compressed()
        ours = np.ma.masked_invalid(our_features[name]).compressed()
        if len(theirs) == 0 or len(ours) == 0:
            continue
        variance = np.concatenate([theirs, ours]).var()
        # A constant feature has no error, and no difference either.
        error = np.sqrt(variance * (1 / len(theirs) + 1 / len(ours))) or 1
        figures = theirs.mean(), ours.mean(), (ours.mean() - theirs.mean()) / error
        compared[name] = [round(float(figure), 3) for figure in figures]
    return compared


def example_pairs(samples, reascan, spatial):
    """Yield a name, some examples of the authors', and examples of ours that were drawn alike."""
    yield "spatial train", samples["spatial"]["train"], spatial["train"].sample(OUR_SAMPLE_SIZE)
    ours = reascan["train"].filter(pattern="P3").sample(OUR_SAMPLE_SIZE)
    yield "ReaSCAN train, P3", samples["official"]["random"], ours

    # Their sample gave each command few draws, and so lacks the commands that are hard to build a
    # scene for. Ours is generated from the same commands.
    for name in ("p1", "p2", "C2"):
        theirs = samples["later"][name]
        yield f"ReaSCAN {name.upper()}", theirs, examples_for(outlines(theirs), 4)


def command_pairs(folder, reascan):
    """Yield a name, the features of the official commands of one pattern, and those of ours."""
    script = gzip.decompress((folder / SAMPLES["commands"]).read_bytes()).decode()
    listed = json.loads(script[script.index("[") : script.rindex("]") + 1])
    # The splits A1 to A3 are cut down, but the table still has every example that was drawn.
    drawn = gscan_env.Examples(reascan.table, np.arange(len(reascan.table)))

    for key, pattern in PATTERN_OF_THEIR_KEY.items():
        commands = [tuple(each["command"].split()) for each in listed if each["pattern"] == key]
        theirs = [GRAMMAR.outline(words, ADVERBS) for words in commands]
        ours = outlines(drawn.filter(pattern=pattern).sample(OUR_SAMPLE_SIZE))
        yield f"ReaSCAN {pattern} commands", command_features(theirs), command_features(ours)


def main():
    """Make every comparison, and write results/relations.json."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"it holds {', '.join(SAMPLES.values())}")
    folder = parser.parse_args().folder

    names = ("official", "later", "spatial")
    samples = {name: gscan_env.load(folder / SAMPLES[name]) for name in names}
    generated = {name: gscan_env.load(name) for name in ("reascan", "spatial")}

    statistics, classifiers = {}, {}
    for name, theirs, ours in example_pairs(samples, **generated):
        statistics[name] = compare_means(features(theirs), features(ours))
        classifiers[name] = classifier_accuracy(theirs, ours)
    for name, theirs, ours in command_pairs(folder, generated["reascan"]):
        statistics[name] = compare_means(theirs, ours)
    # Two of the authors' own generators differ, which shows what the classifier can find.
    control = samples["official"]["random"], samples["later"]["p3"]
    classifiers["control"] = classifier_accuracy(*control)

    document = {
        "format": "gscan-env relations",
        "version": 2,
        "command": "python benchmarks/relations.py FOLDER",
        "seed": 0,
        "hardware": hardware(),
        "fingerprints": {name: data.fingerprint for name, data in generated.items()},
        "statistics": statistics,
        "classifiers": classifiers,
        "sizes": {
            name: {split: len(examples) for split, examples in data.items()}
            for name, data in generated.items()
        },
    }
    write_json(Path(__file__).parent / "results/relations.json", document)


if __name__ == "__main__":
    main()
