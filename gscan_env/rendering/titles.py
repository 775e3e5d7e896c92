"""What pictures and figures call a split, and one example of it."""

from gscan_env.data.selection import Examples


def split_label(examples: Examples) -> str:
    """Return the letter of the examples' split if it has one, and otherwise its name."""
    if examples.dataset is None:
        return examples.name
    return examples.dataset.letter(examples.name) or examples.name


def example_title(one: Examples) -> str:
    """Return what `--split` and `--index` need to find one example: "split A, example 7"."""
    return f"split {split_label(one)}, example {one.indices[0]}"
