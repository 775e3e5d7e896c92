import json
import os
import re
import subprocess
import sys

import pytest

from gscan_agents.training import flags


def scored_splits(out):
    return "".join(line[0] for line in out.splitlines() if re.match(r"[A-I]  ", line))


def test_the_demo_is_a_clean_comparison_and_overwrites_nothing(gscan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gscan-demo.gif").write_text("mine")
    out = gscan("demo", "--limit", 10)
    assert scored_splits(out) == "ABCDEFGHI"
    assert "Caveat" not in out
    assert re.search(r"^C +a red square as the target +23\.51 ", out, re.M)
    verbs_shown = re.findall(r"^(\w+) .*: exact match$", out, re.M)
    assert sorted(verbs_shown) == ["pull", "push", "walk"]
    assert (tmp_path / "gscan-demo.gif").read_text() == "mine"
    assert (tmp_path / "gscan-demo-2.gif").read_bytes().startswith(b"GIF")


@pytest.mark.parametrize(
    ("agent", "splits"), [("composer", "ABCDEFGHI"), ("imitation", "ABCDEFGH")]
)
def test_the_demo_has_split_i_only_for_a_model_of_the_length_set(gscan, here, agent, splits):
    out = gscan("demo", agent, "--limit", 3, "--save", "strip.png")
    assert scored_splits(out) == splits
    assert "Caveat" not in out


def test_the_demo_takes_a_run_with_a_split_of_its_own(gscan, here):
    (here / "tugs.toml").write_text('[tugs]\nverb = "pull"\ntarget_color = "green"')
    training = "--steps", 1, "--set", "dev_examples=2", "--held-out", "tugs.toml"
    gscan("train", "attention", "--out", "run", *training)
    assert re.search(r"^tugs +\d", gscan("demo", "run", "--limit", 2, "--save", "a.png"), re.M)


def test_help_lists_the_data_options_apart(gscan):
    own, data = gscan("evaluate", "--help").split("Data options:")
    assert "--limit N" in own
    assert "--grid-size N" in data
    assert "list[" not in own + data


def test_generate_then_stats(gscan, tmp_path):
    command = (
        "generate",
        "--out",
        tmp_path / "d.txt",
        "--limit",
        9,
        "--grid-size",
        4,
        "--captions",
        "shapes",
    )
    gscan(*command)
    assert "--force" in gscan(*command, fails=True)
    assert (
        "agent facing east"
        in json.loads((tmp_path / "d.txt").read_text())["examples"]["dev"][0]["caption"]
    )
    out = gscan("stats", "--dataset", tmp_path / "d.txt", "--json", tmp_path / "s.json")
    assert "4x4 grid" in out
    assert "Audit: passed" in out
    assert json.loads((tmp_path / "s.json").read_text())["splits"]["train"]["examples"] == 9


def test_the_limit_is_a_seeded_sample(gscan):
    runs = [
        gscan("evaluate", "oracle", "--split", "H", "--limit", 30, "--by", "length", "--seed", s)
        for s in "001"
    ]
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate oracel", "Did you mean 'oracle'"),
        ("evaluate oracle --split Z", "unknown split 'Z'"),
        ("evaluate oracle --dataset missing.txt", "does not exist"),
        ("evaluate oracle --json .", "is a folder"),
        ("evaluate nowhere:Agent", "cannot import"),
        ("evaluate json:nothing", "unknown name"),
        ("evaluate .", "not a run folder"),
        ("score missing.json", "cannot read"),
        ("score p.json --json p.json", "also read"),
        ("watch oracle --index 99999999", "index in random"),
        ("watch oracle", "--save"),
        ("watch oracle --attention --save a.gif", "no attention"),
        ("play", "no display"),
        ("train seq2sek --out r", "Did you mean 'seq2seq'"),
        ("train seq2seq --out r --set learning_rat=1", "Did you mean 'learning_rate'"),
        ("train seq2seq --out r --set dropout=2", "from 0 to 0.99"),
        ("train seq2seq --out r --minutes nan", "minutes must be"),
        ("train seq2seq --out r --device nonsense", "not available"),
        ("train ppo --out r --set adverb=cautiously", "leaves none"),
    ],
)
def test_errors_are_one_line_and_leave_nothing(gscan, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    error = gscan(*arguments.split(), fails=True)
    assert message in error
    assert error.startswith("error: ")
    assert error.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_without_the_agents_extra(tmp_path):
    def run(*arguments):
        hide = "import sys; sys.modules.update(torch=None, safetensors=None)"
        code = f"{hide}; from gscan_agents.cli import main; main()"
        return subprocess.run(
            [sys.executable, "-c", code, *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    assert "100.0" in run("demo", "--limit", "5").stdout
    for arguments in (("train", "seq2seq", "--out", "r"), ("evaluate", "imitation")):
        assert run(*arguments).stderr.endswith("(the distribution is gscan-env[agents])\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "export --split dev --out dev.csv",
        "generate --out data.jsonl",
        "evaluate oracle --json r.csv",
        "evaluate oracle --predictions p.jsonl",
        "stats --json s.json.gz",
    ],
)
def test_an_output_has_the_format_that_its_name_says(gscan, here, arguments):
    assert "end its name in" in gscan(*arguments.split(), fails=True)
    assert not list(here.iterdir())


@pytest.mark.parametrize("observation", ["flat", "box", "pixels"])
def test_a_model_that_reads_the_grid_says_so(gscan, observation):
    for agent in ("composer", "transformer"):
        assert "reads the grid" in gscan(
            "evaluate", agent, "--observation", observation, fails=True
        )


def test_a_windows_console(monkeypatch):
    command = [
        sys.executable,
        "-m",
        "gscan_agents",
        "evaluate",
        "oracle",
        "--split",
        "A",
        "--label",
        "λ",
    ]
    out = subprocess.check_output(
        [*command, "--limit", "2"], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert b"100.00" in out
    monkeypatch.setattr(sys, "platform", "win32")
    assert flags.command_line(["gscan", r"C:\my runs\a", "b\\c"]) == r'gscan "C:\my runs\a" b\c'
