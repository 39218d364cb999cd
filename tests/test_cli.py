"""The command, as a user meets it."""

import json
import subprocess
import sys
from dataclasses import replace
from io import StringIO
from pathlib import Path
from shlex import quote, split
from shutil import copy
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import hushstat as hs
from hushstat.cli import main
from hushstat.examples import CPS_DATA, CPS_SCHEMA

WAGES = "log(wage) ~ education + region"
RELEASE = "release cps1988.csv --schema cps1988.toml --epsilon 1 --delta 1e-6 --out new.json"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, exact_cps):
    """Run a command in a folder that holds the survey, its schema and `cps.json`."""
    monkeypatch.chdir(tmp_path)
    copy(CPS_DATA, ".")
    copy(CPS_SCHEMA, ".")
    exact_cps.save("cps.json")

    def run(command, status=0):
        with pytest.raises(SystemExit) as stop:
            main(split(command))
        out, error = capsys.readouterr()
        assert stop.value.code == status, error
        assert not (out if status else error)
        return out or error

    return run


def test_release_then_show_then_regress(run):
    run(f"{RELEASE} --terms 'log(wage) + education' --terms region --classical")
    shown = run("show new.json")
    assert "may use: log(wage), education, region." in shown
    assert "classical only" in shown
    result = json.loads(run("ols new.json 'log(wage) ~ education' --format json"))
    assert result["coefficients"][1]["estimate"] == pytest.approx(0.076, abs=0.02)


def test_the_bundled_schema_is_charged_in_the_current_folder(run, tmp_path):
    schema = hs.Schema.load(CPS_SCHEMA)
    hs.release(CPS_DATA, schema, epsilon=1, delta=1e-6, terms=["education"])
    assert hs.Ledger.of(schema).path == tmp_path / "cps1988.ledger"
    assert not list(CPS_SCHEMA.parent.glob("*.ledger"))
    bundled = f"--schema {quote(str(CPS_SCHEMA))}"
    assert "release 1" in run(f"budget {bundled}")
    assert "does not fit" in run(f"{RELEASE} {bundled}", status=1)


def test_both_parts_of_a_split_release_survive_a_full_disk(run, monkeypatch, capsys):
    monkeypatch.setattr(hs.Release, "save", Mock(side_effect=hs.HushstatError("The disk is full.")))
    command = f"{RELEASE} --terms education --confirm-out second.json"
    assert "adding --confirm" in run(command, status=1)
    with pytest.raises(SystemExit):
        main(split(f"{command} --no-ledger"))
    parts = capsys.readouterr().out.encode().split(b"\n\n")
    assert [hs.Release.from_bytes(part).terms for part in parts] == [["education"]] * 2


def test_the_demo_can_be_run_twice(run):
    run("demo")
    beside = run("demo").split("3. ")[1]
    education = next(line for line in beside.splitlines() if line.startswith("education"))
    assert education.split()[3] == "0.0842"  # ordinary least squares, as statsmodels has it
    assert Path("hushstat-demo/coefficients.png").read_bytes().startswith(b"\x89PNG")


def test_machine_formats_keep_every_digit(run, exact_cps):
    expected = exact_cps.ols(WAGES, "classical").tidy(0.1)
    command = f"ols cps.json '{WAGES}' --cov-type classical --alpha 0.1 --format"
    from_csv = pd.read_csv(StringIO(run(f"{command} csv")))
    from_json = pd.DataFrame(json.loads(run(f"{command} json"))["coefficients"])
    for table in (from_csv, from_json):
        pd.testing.assert_frame_equal(table.set_index("term"), expected, rtol=1e-12)


def test_unbounded_intervals_survive_every_format(run, exact_cps):
    replace(exact_cps, moments=replace(exact_cps.moments, noise=1e7)).save("noisy.json")
    command = f"ols noisy.json '{WAGES}'"
    strict = json.loads(run(f"{command} --format json"), parse_constant=pytest.fail)
    assert strict["coefficients"][1]["low"] is None
    assert ",-inf,inf," in run(f"{command} --format csv")
    assert r"$-\infty$ & $\infty$" in run(f"{command} --format latex")
    run(f"{command} --plot noisy.svg")
    assert "hidden by noise" in Path("noisy.svg").read_text()


def test_names_stay_text(run, exact_release):
    name, levels = "=1+1", ["a", "[red]\x1b[2J", r"$\oops{$ 5%_&"]
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"y": rng.random(99), name: pd.Categorical(rng.choice(levels, 99), levels)}
    )
    schema = hs.Schema({"y": hs.Numeric(0, 1), name: hs.Categorical(levels)})
    exact_release(table, schema).save("odd.json")
    command = f"ols odd.json 'y ~ `{name}`'"
    for text in (run(f"{command} --plot odd.png"), run("show odd.json"), run(f"{command}\x1b", 1)):
        assert "\x1b" not in text
    assert r"[red]\x1b[2J" in run(command)
    assert r"\$\textbackslash{}oops\{\$ 5\%\_\&" in run(f"{command} --format latex")
    terms = pd.read_csv(StringIO(run(f"{command} --format csv"))).term
    assert not terms.str.startswith("=").any()


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("show nowhere.json", 1, "nowhere.json: No such file"),
        ("show cps1988.csv", 1, "not a hushstat release"),
        ("ols cps.json 'wage ~ education'", 1, "not in the release"),
        ("ols cps.json education", 1, "needs one ~"),
        (f"ols cps.json '{WAGES}' --alpha 95", 1, "alpha must"),
        (f"ols cps.json '{WAGES}' --plot cps.json", 1, ".png, .pdf or .svg"),
        (f"ols cps.json '{WAGES}' --format xml", 2, "--format"),
        ("ols cps.json", 2, "FORMULA"),
        (f"{RELEASE} --epsilon -1", 1, "epsilon"),
        (f"{RELEASE} --epsilon one", 2, "--epsilon"),
        (f"{RELEASE} --delta 2", 1, "delta"),
        (f"{RELEASE} --terms height", 1, "height"),
        (f"{RELEASE} --mechanism magic", 1, "magic"),
        (f"{RELEASE} --schema cps1988.csv", 1, "not valid TOML"),
        (f"{RELEASE} --schema /", 1, "Cannot read the schema"),
        (f"{RELEASE} --confirm-out ./new.json", 1, "different files"),
        (f"guard status {'g' * 300}", 1, "too long"),
        ("demo --out cps.json", 1, "Cannot make the folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(run, command, status, cause):
    before = set(Path().iterdir())
    (line,) = run(command, status).splitlines()
    assert cause.lower() in line.lower()
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("cps.json", "already exists"),
        ("nowhere/new.json", "no folder nowhere"),
        (". --force", "folder"),
        ("cps1988.csv --force", "one of the inputs"),
    ],
)
def test_the_output_is_checked_before_any_privacy_is_spent(run, monkeypatch, out, cause):
    monkeypatch.setattr("hushstat.curator.release", pytest.fail)
    assert cause in run(f"{RELEASE} --out {out}", status=1)


def test_version(run):
    assert run("--version") == f"hushstat {hs.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], {"numpy", "pandas"}),
        (["ols", "cps.json", WAGES], {"polars", "opendp", "matplotlib", "scipy.stats"}),
    ],
)
@pytest.mark.usefixtures("run")
def test_start_up_is_light(arguments, heavy):
    command = [sys.executable, "-X", "importtime", "-m", "hushstat", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & heavy
