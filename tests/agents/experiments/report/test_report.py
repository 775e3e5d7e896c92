import csv
import os
import re
import shutil
import subprocess

import pytest
from shared import ROOT

import gscan_env
from gscan_agents.experiments.groups import grouped, read_results
from gscan_agents.experiments.report.tables import score_tables
from gscan_env import RandomPolicy, evaluate

RESULTS = ROOT / "benchmarks/results"
HOSTILE = "=1+1 <script>alert(1)</script> $x^$ | \\input{a} [l](u)"


def read_groups(place):
    return grouped(read_results(place).values())


@pytest.fixture
def results(tmp_path, data):
    (folder := tmp_path / "results").mkdir()
    other = gscan_env.load(k=5)
    for name, dataset, seed, score in (("a", data, 0, 10), ("b", data, 1, 20), ("c", other, 2, 90)):
        result = evaluate(
            RandomPolicy(seed), dataset, "A", limit=50, label=HOSTILE, training_seed=seed
        )
        result["splits"]["random"]["exact_match"] = score
        result["splits"]["random"]["failures"]["wrong route"]["samples"][0]["command"] = [
            "</script><b>"
        ]
        result.save(folder / f"{name}.json")
    (folder / "predict.json").write_text("[]")
    (folder / "other.json").write_text("{}")
    (folder / "lines.json").write_text('{"step": 1}\n{"step": 2}\n')
    (folder / "bytes.json").write_bytes(b"\xff\x00\x01")
    (folder / "folder.json").mkdir()
    return folder


def test_only_results_on_the_same_data_are_averaged(results):
    assert [group.scores("random") for group in read_groups(results)] == [[10, 20], [90]]


def test_text_stays_text_in_every_format(gscan, results, tmp_path):
    outs = [tmp_path / f"report.{suffix}" for suffix in ("html", "md", "csv", "tex")]
    gscan("report", results, *(word for out in outs for word in ("--out", out)))
    html, markdown, table, latex = (out.read_text() for out in outs)
    assert html.count("<script") == html.count("</script") == 2
    assert not re.search(r'(src|href)="(?!data:)', html)
    assert "15.00 ± 7.07" in html
    assert r"&lt;/script&gt; \$x^\$ \| \\input{a} \[l\](u) | 15.00 ± 7.07" in markdown
    assert r"\$x\textasciicircum{}\$ \textbar{} \textbackslash{}input\{a\}" in latex
    assert list(csv.reader(table.splitlines()))[1][0] == "'" + HOSTILE
    assert all("published: baseline" in text for text in (html, markdown, table, latex))


def test_bad_folders(gscan, results, tmp_path):
    out = "--out", tmp_path / "r.md"
    assert "does not exist" in gscan("report", tmp_path / "nowhere", *out, fails=True)
    assert "unknown ending" in gscan("report", results, "--out", tmp_path / "r.pdf", fails=True)
    (results / "a.json").write_text('{"format": "gscan-env result", "version": 1}')
    assert "a.json is damaged" in gscan("report", results, *out, fails=True)
    (results / "a.json").write_text((results / "b.json").read_text()[:-99])
    assert "a.json is damaged" in gscan("report", results, *out, fails=True)


def test_the_committed_results_make_a_report(gscan, tmp_path):
    some = [*RESULTS.glob("thesis/*blind*.json"), *RESULTS.glob("pipeline/extra-*seed0.json")]
    gscan(
        "report",
        *some,
        *RESULTS.glob("pipeline/pipeline-*seed0.json"),
        "--out",
        tmp_path / "r.html",
    )
    headings = re.findall("<h2>(.*?)</h2>", (tmp_path / "r.html").read_text())
    assert {"Scores", "Learning curves"} <= set(headings)


def test_rows_name_their_kind_and_the_length_set_has_no_split_a():
    (scores,) = score_tables(read_groups(RESULTS / "inducer/inducer-length-data-seed0.json"))
    assert scores.rows[1][:3] == ["published: baseline (Ruis et al. 2020)", "", "2.10"]
    noisy = score_tables(read_groups(RESULTS / "inducer/noisy-data-seed0.json"))
    assert noisy[0].rows[0][0] == "noisy (inducer)"


def test_stepping_through_a_failure_in_a_browser(gscan, results, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    gscan("report", results, "--out", page := tmp_path / "report.html")
    with page.open("a") as file:
        file.write("<script>document.querySelectorAll('button')[1].click()</script>")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        browser,
        *flags,
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert "<output>step 1 of" in dom
    assert dom.count("<polygon") == 2
    assert "&lt;/script&gt;&lt;b&gt;</option>" in dom


def test_a_filter_is_one_table_however_it_was_typed_and_has_no_published_rows(data):
    filters = {"verb": "walk", "adverb": None}, {"adverb": "none", "verb": ["Walk"]}
    results = [
        evaluate(RandomPolicy(0), data["A"].filter(**each), limit=5, label=label)
        for each, label in zip(filters, "ab", strict=True)
    ]
    (table,) = score_tables(grouped(results))
    assert [row[0] for row in table.rows] == ["a", "b"]
