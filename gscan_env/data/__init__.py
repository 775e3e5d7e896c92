"""Examples and datasets.

A user meets three classes. An `Example` (example.py) is a command in a scene, with its answer.
`Examples` (selection.py) is a sequence of them, such as one split. A `Dataset` (dataset.py) maps
the names of splits to their `Examples`.

The other files serve these three. Each builds on those above it:

| file | job |
|---|---|
| conditions.py | conditions such as `{"verb": "pull"}`, which filters and hold-outs share |
| benchmark.py | what distinguishes gSCAN, ReaSCAN and the spatial-relation set |
| checks.py, answers.py | checking a user's scene, and asking the oracle for its answer |
| example.py | `Example` |
| storage.py, builder.py | the arrays that store all examples of a dataset, and filling them |
| leaks.py | when a training example gives away the answer to a test example |
| example_arrays.py, support.py | examples as arrays, and solved examples for a question |
| train_edits.py | choosing the rows of a changed train: shots, fractions, added examples |
| selection.py | `Examples` |
| dataset.py | `Dataset` |
| holdouts.py, augment.py, audit.py | making splits, adding adverbs, and checking a dataset |
| formats/ | reading and writing the authors' files |
"""
