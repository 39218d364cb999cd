"""`hushstat init` and `hushstat check`."""

import re
import tomllib
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from hushstat.cli import main
from hushstat.errors import HushstatError
from hushstat.schema import Categorical, Numeric, Schema
from hushstat.sources import check, draft_schema

TABLE = "id,pay,area\n1,5,n\n1,4321,n\n\n2,-77,s\n3,NA,s\n,5,s\n4,5,west\n"
COLUMNS = {"pay": Numeric(0, 10), "area": Categorical(["n", "s", "e"])}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        return stop.value.code, "".join(capsys.readouterr())

    return run


def test_a_draft_loads_only_once_it_is_filled_in_and_confirmed(run):
    odd = 'so"uth\n\x1b[2J\\'
    labels = {"area": {1: "north", 2: odd}}
    frame = pd.DataFrame({"pay": [4321], "area": [1]})
    pyreadstat.write_dta(
        frame, "t.dta", column_labels=["Pay\nx = 1", ""], variable_value_labels=labels
    )
    assert run("init t.dta")[0] == 0
    assert "already exists" in run("init t.dta")[1]
    text = (path := Path("schema.toml")).read_text()
    assert "4321" not in text
    with pytest.raises(HushstatError, match="'pay': Fill in bounds"):
        Schema.load(path)
    path.write_text(text := text.replace("bounds = []", "bounds = [0, 9]"))
    with pytest.raises(HushstatError, match="'area': List its levels"):
        Schema.load(path)
    path.write_text(text.replace('    # "', '"'))
    assert Schema.load(path) == Schema({"pay": Numeric(0, 9), "area": Categorical(["north", odd])})


@pytest.mark.parametrize(
    "text",
    [
        "a,b c,d\n1,2,x\n",
        "Survey,,\n\na,b c,d\nx,y,z\n",
        "\ufeffa;b c;d\n1,5;2,5;3,5\n",
        ",a,b c,d\nAnn,x,y,z\n",
    ],
)
def test_a_draft_finds_the_header(text, tmp_path):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert [*tomllib.loads(draft_schema(tmp_path / "t.csv"))["columns"]] == ["a", "b c", "d"]


def test_check_counts_what_is_dropped_and_censored(run):
    Path("t.csv").write_text(TABLE)
    found = check("t.csv", Schema(COLUMNS, person="id", unreadable="missing"))
    assert (found.rows, found.used, found.people, found.refusal) == (6, 3, 2, None)
    assert re.search(r"pay +1 +0 +1 +1\narea +0 +1 +0 +0\nid +1 +0", str(found))
    dropped, censored, empty = found.warnings()
    assert dropped.startswith("50.0%")
    assert censored.startswith("66.7% of 'pay'")
    assert "'e'" in empty


def test_check_shows_no_extremes_and_fails_where_a_release_would(run):
    Path("t.csv").write_text(TABLE)
    Path("s.toml").write_text('[columns]\npay.bounds = [0, 10]\narea.levels = ["n", "s"]')
    status, output = run("check t.csv --schema s.toml")
    assert status == 1
    assert output.startswith("CONFIDENTIAL")
    assert "Line 8 of t.csv, column 'area': 'west'" in output
    assert not re.search("4,?321|77", output)


def test_check_counts_a_row_with_no_answers_but_not_a_blank_line(tmp_path):
    (tmp_path / "t.csv").write_text("id,pay,area\n1,5,n\n2,,\n\n , ,\n3,NA,NA\n")
    report = check(tmp_path / "t.csv", Schema(COLUMNS))
    assert (report.rows, report.used, report.counts["pay", "missing"]) == (3, 1, 2)
