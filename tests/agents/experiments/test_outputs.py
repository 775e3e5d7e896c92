"""No command loses a user's work, and no option is ignored in silence."""

import json
import shutil
import warnings
from pathlib import Path

import pytest
from shared import ROOT

V1 = ROOT / "tests/fixtures/v1"
QUICK = "--split A --limit 2"
WRITERS = {
    "out.json": f"evaluate oracle {QUICK} --json",
    "predict.json": f"evaluate oracle {QUICK} --predictions",
    "stats.json": "stats data.txt --json",
    "comparison.json": "compare result.json result.json --json",
    "routing.json": "experts modular-gru-5 --json",
    **{f"film.{s}": "watch oracle --save" for s in ("gif", "png", "svg", "pdf")},
    "endings.pdf": "endings oracle --limit 5 --save",
    **{f"report.{s}": "report result.json --out" for s in ("html", "md", "csv", "tex")},
}


@pytest.fixture
def work(here, small_file, tiny_run, gscan):
    shutil.copy(small_file, "data.txt")
    shutil.copy(V1 / "result.json", "result.json")
    shutil.copytree(tiny_run, "run")
    Path("link.json").symlink_to("run/run.json")
    return lambda command, **options: gscan(*command.split(), **options)


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_replaces_only_its_own_kind(work, name):
    command = f"{WRITERS[name]} {name}"
    for content in (b"my thesis", b'{"format": "mine"}', b"[1, 2]"):
        Path(name).write_bytes(content)
        error = work(command, fails=True)
        assert (name in error, "--force" in error, Path(name).read_bytes()) == (True, True, content)
    work(f"{command} --force")
    work(command)
    assert Path(name).read_bytes() != content


@pytest.mark.parametrize(
    "command",
    [
        "evaluate run --dataset data.txt --predictions data.txt",
        "evaluate oracle --json link.json",
        "watch run --save run/checkpoint.safetensors",
        "report result.json --out result.json",
        "compare result.json result.json --json result.json",
        "generate --dataset data.txt --out data.txt",
        "export --dataset data.txt --out run/model.safetensors",
    ],
)
def test_not_even_force_replaces_an_input_or_a_runs_file(work, command):
    before = (target := Path(command.split()[-1])).read_bytes()
    assert "not even --force" in work(f"{command} --force", fails=True)
    assert target.read_bytes() == before


def test_the_data_of_a_run_is_an_input(work, small_file):
    assert "also read" in work(f"evaluate run --predictions {small_file} --force", fails=True)


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_that_was_edited_is_the_users(work, name):
    work(command := f"{WRITERS[name]} {name}")
    content = Path(name).read_bytes()
    for edited in (content[:50] + b" " + content[50:], content + b"my note\n"):
        Path(name).write_bytes(edited)
        assert "--force" in work(command, fails=True)
        assert Path(name).read_bytes() == edited


def test_line_endings_are_no_edit(work):
    work("report result.json --out t.md")
    Path("t.md").write_bytes(Path("t.md").read_bytes().replace(b"\n", b"\r\n"))
    assert "Wrote 1 result" in work("report result.json --out t.md")


@pytest.mark.parametrize("flag", ["--json", "--predictions"])
def test_scores_replace_only_those_that_they_repeat(work, flag):
    work(f"evaluate oracle --dataset data.txt --split A {flag} out.json")
    before = Path("out.json").read_bytes()
    for other in ("random --split A", "run --split A", "oracle --split C", f"oracle {QUICK}"):
        error = work(f"evaluate {other} --dataset data.txt {flag} out.json", fails=True)
        assert ("--force" in error, Path("out.json").read_bytes()) == (True, before)
    assert flag != "--json" or "sample none, not of 2 by seed 0" in error


@pytest.mark.parametrize(
    ("name", "command"),
    [("model", "evaluate run --split A"), ("checkpoint", "train imitation --out run --steps 9")],
)
def test_zeroed_weights_are_an_error(work, name, command):
    path = Path(f"run/{name}.safetensors")
    path.write_bytes(path.read_bytes()[:-4000] + bytes(4000))
    assert "checksum" in work(command, fails=True)


def test_the_authors_checkpoint_is_named_and_not_loaded(work):
    Path("model_best.pth.tar").write_bytes(b"\x80\x02")
    assert "gscan score predict.json" in work("evaluate model_best.pth.tar", fails=True)


@pytest.mark.parametrize(
    ("command", "idle"),
    [
        (f"evaluate oracle {QUICK} --threads 2", "--threads"),
        (f"evaluate oracle {QUICK} --training-seed 1", "--training-seed"),
        (f"evaluate oracle {QUICK} --force", "--force"),
        (f"evaluate oracle {QUICK} --per-adverb 5", "per_adverb"),
        (f"evaluate oracle {QUICK} --adverb-types zigzag", "adverb_types"),
        (f"evaluate oracle {QUICK} --by relation", "--by relation"),
        ("evaluate oracle --dataset data.txt --seed 3", "--seed"),
        ("evaluate run --split A --code x.py", "--code"),
        ("stats data.txt --data-seed 2", "seed"),
        ("watch oracle --save a.png --fps 2", "--fps"),
        ("watch oracle --save a.gif --moments 2", "--moments"),
        ("endings result.json --limit 3", "--limit"),
        (
            "train imitation --out run --set decay_share=0.6 --set embedding_decay=0",
            "embedding_decay",
        ),
        (f"evaluate oracle {QUICK}", None),
    ],
)
def test_an_idle_option_gets_a_warning(work, command, idle, capsys):
    from gscan_agents.cli import main

    with warnings.catch_warnings(), pytest.raises(SystemExit):
        warnings.simplefilter("always")
        main(command.split())
    said = capsys.readouterr().err
    assert f"{idle} has no effect" in said if idle else not said


def test_a_result_names_how_it_came_about(work):
    work("evaluate run --split A --json out.json")
    result = json.loads(Path("out.json").read_text())
    assert result["command"].startswith("gscan evaluate run --dataset")
    assert result["training"]["progress"]["step"] == 3
