"""A command is imported only when it is chosen, and a slow library only when it is needed."""

import shutil
import subprocess
import sys
from importlib.metadata import EntryPoint

import pytest
from shared import ROOT

from gscan_agents.cli import commands

SLOW_LIBRARIES = {"torch", "numba", "scipy", "matplotlib", "pygame", "openai", "pandas"}

RUN_AND_LIST_MODULES = """
import contextlib, io, sys
from gscan_agents.cli import main

for line in sys.argv[1:]:
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            main(line.split())
    except SystemExit as end:
        # There is no display to play on, and ReaSCAN has to be downloaded by hand.
        refused = line.startswith(("play --dataset", "download reascan"))
        assert bool(end.code) == refused, line
    assert "torch" not in sys.modules, line
print(*sys.modules)
"""

NEED_TORCH = {"train", "check", "explain", "experts"}
WITHOUT_TORCH = [
    "demo oracle --limit 2 --save demo.png",
    "evaluate oracle --dataset data.txt --split A --json oracle.json --predictions predict.json",
    "evaluate random --dataset data.txt --split A --json random.json",
    "score predict.json",
    "watch oracle --dataset data.txt --save watch.png",
    "play --dataset data.txt",
    "sweep sweep.toml --dry-run",
    "compare oracle.json random.json",
    "report trained.json --out report.html --out report.tex",
    "endings trained.json --save endings.png",
    "paths random --dataset data.txt --save paths.png",
    "generate --dataset data.txt --out copy.txt",
    "stats data.txt",
    "export --dataset data.txt --out train.npz",
    "export --dataset data.txt --out train.jsonl",
    "download reascan",
]

POLICY = """
class Stop:
    def act(self, observation):
        return [6] * len(observation["grid"])
"""

PLUG_IN = '''
import pathlib
pathlib.Path("imported").touch()

def greet(name: str):
    """Say hello."""
    print("hello", name)

alias = greet
'''


def modules_after(*command_lines):
    """Run some commands in a fresh process, and return the modules that it has imported.

    It fails if a command imports torch.
    """
    command = [sys.executable, "-c", RUN_AND_LIST_MODULES, *command_lines]
    return set(subprocess.check_output(command, text=True).split())


@pytest.fixture
def install(here, monkeypatch):
    """Returns a function that registers plug-in commands, given as name="module:function"."""
    (here / "my_plug_in.py").write_text(PLUG_IN)
    monkeypatch.syspath_prepend(here)

    def register(**places):
        entries = {name: EntryPoint(name, place, "") for name, place in places.items()}
        monkeypatch.setattr(commands.registry, "commands", lambda: entries)

    yield register
    sys.modules.pop("my_plug_in", None)


@pytest.mark.parametrize("command", commands.all_commands())
def test_each_command_is_listed_with_its_summary(gscan, command):
    usage, description, *_ = gscan(command, "--help").split("\n\n")
    assert usage.startswith(f"Usage: gscan {command}")
    assert " ".join([command, *description.split()]) in " ".join(gscan("--help").split())


def test_the_list_of_commands_imports_none_of_them():
    modules = modules_after("--help", "--version")
    assert not modules & {entry.module for entry in commands.all_commands().values()}
    assert not modules & {*SLOW_LIBRARIES, "gscan_env.data"}


def test_no_commands_help_imports_a_slow_library():
    modules = modules_after(*(f"{name} --help" for name in commands.all_commands()))
    assert not modules & SLOW_LIBRARIES


def test_scoring_the_oracle_and_a_table_need_no_drawing(here, small_file):
    shutil.copy(small_file, "data.txt")
    modules = modules_after(
        "stats data.txt",
        "evaluate oracle --dataset data.txt --split A --json oracle.json",
        "report oracle.json --out table.md",
    )
    # Numba compiles the rules, and imports SciPy itself.
    assert modules & SLOW_LIBRARIES <= {"numba", "scipy"}


def test_torch_is_imported_only_to_run_a_network(here, small_file):
    assert {line.split()[0] for line in WITHOUT_TORCH} | NEED_TORCH == set(commands.all_commands())
    shutil.copy(small_file, "data.txt")
    shutil.copy(ROOT / "benchmarks/results/thesis/seq2seq-blind-seed0.json", "trained.json")
    (here / "my_policy.py").write_text(POLICY)
    (here / "sweep.toml").write_text('[[runs]]\nkind = "oracle"')

    # A module stays imported, so one process can check all of these.
    assert "torch" not in modules_after(*WITHOUT_TORCH)


def test_a_plug_in_is_listed_without_being_imported(gscan, here, install):
    install(greet="my_plug_in:greet", stats="my_plug_in:greet")
    assert gscan("--help").count("Say hello.") == 1  # it cannot replace a built-in command
    assert not (here / "imported").exists()
    assert gscan("greet", "Ada") == "hello Ada\n"


def test_a_broken_plug_in_leaves_the_others_working(gscan, install):
    install(broken="no_such_module:run", alias="my_plug_in:alias")
    listing = gscan("--help")
    assert "cannot be loaded" in listing
    assert "Say hello." in listing
    assert "no_such_module" in gscan("broken", fails=True)


def test_an_unknown_command_is_refused(gscan):
    assert "No such command 'evalute'" in gscan("evalute", fails=True)
