"""Whatever a reader is given, it yields a result or one clear sentence, and never warns."""

import csv
import json
import re
import tomllib
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cache
from math import inf, nan
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hushstat as hs
from hushstat.analyst import Guarantee, fileformat
from hushstat.analyst.exports import Exhibit, as_json, fit_record
from hushstat.analyst.summaries import describe_columns
from hushstat.cli import main
from hushstat.lab import Plan
from hushstat.moments import Clipping, Moments, Spread

fuzz = settings(max_examples=40, derandomize=True, database=None, deadline=None)
randoms = st.randoms(use_true_random=True)

SCHEMA = """terms = ["log(y)", "x", "d", "z", "g", "I(x > 1):d"]
person = "id"
[columns]
y = { bounds = [1, 9], missing = [-9, "refused"] }
x = { bounds = [-4, 4] }
d = { bounds = [-4, 4] }
z = { bounds = [-4, 4] }
g = { levels = ["a", "b", 3] }
"""
GRID = """n = [1_000, 5e4]
epsilon = 0.5
delta = 1e-6
degrees = 1000
noise_scale = 1
mechanism = ["wishart", "whitened", "inverse_wishart", "analyze_gauss"]
means = [0, 1]
sigma = [[1, 0.3], [0.3, 1]]
ranges = [-4, 4]
regressors = [0]
"""
MATRIX = """i,T,n,d,restrict,epsilon,delta,alg,var1,var2,m1,m2,s11,s12,s22,min1,max1,min2,max2
2,100,5000,2,2,0.5,0.000045,1,2,1,0,0,1,0.3,1,-4,4,-4,4
1,100,5000,2,2,0.5,0.000045,3,2,1,0,0,1,0.3,1,-4,4,-4,4
"""
FORMULAS = [
    "log(y) ~ x + C(g, Treatment('b')) + I(x > 1):d - 1",
    "log(y) ~ x + [d ~ z]",
    "log(y) ~ x + d + g",
    "log(y)",
]
TERMS = ["I(x**2 / 3)", "I((g == 'a') | (x < -1))", "sqrt(y):C(g)", "(x + d) * g - d"]
RESTRICTIONS = ["x = 2*d, g", "(x + 1) / 3 - d", "g[T.b] = g[T.3] = 0.5"]

NUMBERS = [0, -1, 1, 3, 0.5, 1e-9, 1e9, 1e-30, 1e30, -1e30, 1e-150, 1e150, 5e-324, 1e308, -1e308]
VALUES = [
    *NUMBERS,
    10**400,
    inf,
    nan,
    True,
    None,
    "",
    "x",
    "\x1b\n",
    "\ud800",
    [],
    [[]],
    {},
    [0, 1],
]
PIECES = [
    *"~+-*/:^()[]{},=<>&|`'\"\\#.;\n\x00\x1b é²ǂ",
    *map(str, NUMBERS),
    *("x", "g", "I(", "C(", "log(", "**", "==", "1e999", "nan", "9" * 5000, "0x" + "f" * 5000),
    *(
        "(" * 300,
        "-" * 3000,
        "+x" * 2000,
        "ǂ0",
        "1j",
        "...",
        " if ",
        "not ",
        "f'{x}'",
        "1979-05-27",
    ),
]


def garble(random, text):
    """Replace, drop or add a few words and signs."""
    tokens = re.findall(r"[\w.]+|.", text, re.DOTALL)
    for _ in range(random.choice([1, 1, 2, 3])):
        at = random.randrange(len(tokens))
        figures = [place for place, token in enumerate(tokens) if token[:1].isdigit()]
        if figures and random.random() < 0.4:
            tokens[random.choice(figures)] = str(random.choice(NUMBERS))
            continue
        piece = random.choice([random.choice(PIECES), random.choice(tokens), ""])
        tokens[at] = piece + random.choice(["", tokens[at]])
    return "".join(tokens)


def mutate(random, value):
    """Change one part of nested lists and dicts, or scale all the numbers in one list."""
    if isinstance(value, dict | list) and value and random.random() < 0.9:
        value = deepcopy(value)
        if isinstance(value, list) and isinstance(value[0], float) and random.random() < 0.3:
            factor = random.choice(NUMBERS)
            return [each * factor if isinstance(each, float) else each for each in value]
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if random.random() < 0.05:
            del value[key]
        else:
            value[key] = mutate(random, value[key])
        return value
    if isinstance(value, str) and value and random.random() < 0.5:
        return garble(random, value)
    return random.choice(random.choice([NUMBERS, VALUES]))


@contextmanager
def result_or_refusal():
    try:
        yield
    except hs.HushstatError as error:
        message = str(error)
    else:
        return
    assert message.endswith("."), message


def release_of(schema):
    """Return a release with every optional part, and the same numbers each time."""
    design, random = schema.design(), np.random.default_rng(0)
    size = len(design.names) + 1
    rows = np.column_stack([np.ones(2000), random.uniform(0, 1, (2000, size - 1))])
    first, second = np.triu_indices(size)
    products = rows[:, first] * rows[:, second] * np.where(first == second, 1, 2**0.5)
    spread, loose = Spread(products.T @ products, 0.5), np.arange(size) == 2
    moments = Moments(np.eye(size), rows.T @ rows, 0.5, 2e3, 2e3, spread, np.eye(size), loose)
    return hs.Release(design, moments, Guarantee(1.0, 1e-6, 0.2367), "whitened", Clipping(3.0, 2.0))


@cache
def sample():
    return release_of(hs.Schema.from_dict(tomllib.loads(SCHEMA)))


def fields():
    content = json.loads(sample().to_bytes())
    del content["checksum"]
    return content


def signed(content):
    return json.dumps(content | {"checksum": fileformat.checksum(content)}).encode()


def look_at(page, frame):
    assert not frame.filter(regex="^(?!sd)").isna().any(axis=None), frame
    for style in ("text", "csv", "json", "latex"):
        Exhibit(page, frame).render(style).encode()
    assert not re.search(r"\bnan\b", page), page


def look_at_fit(fit):
    look_at(fit.summary(), fit.tidy())
    as_json(fit_record(fit, 0.05))


def try_schema(random, folder):
    (folder / "s.toml").write_text(garble(random, SCHEMA), encoding="utf-8")
    with result_or_refusal():
        hs.Schema.load(folder / "s.toml").design()
    with result_or_refusal():
        hs.Schema.from_dict(mutate(random, tomllib.loads(SCHEMA))).design()
    with result_or_refusal():
        hs.Numeric(*random.choices(VALUES, k=2), random.choice([(), *VALUES]))
    with result_or_refusal():
        hs.Categorical(random.choices(VALUES, k=2))


def try_formula(random, _):
    with result_or_refusal():
        design = sample().design.schema.design([garble(random, random.choice(TERMS))])
        assert design.schema.design().names == design.names  # or its release would not load
    method, formula = random.choice(
        [*zip(["ols", "iv", "select", "select"], FORMULAS, strict=True)]
    )
    with result_or_refusal():
        look_at_fit(getattr(sample(), method)(garble(random, formula)))


def try_restriction(random, _):
    text = garble(random, random.choice(RESTRICTIONS))
    with result_or_refusal():
        assert 0 <= fit(FORMULAS[2]).wald_test(text).pvalue <= 1
    with result_or_refusal():
        assert not fit(FORMULAS[2]).lincom(text).isna().any(axis=None)


def try_plan(random, folder):
    for name, text in (("plan.toml", GRID), ("plan.csv", MATRIX)):
        (folder / name).write_text(garble(random, text), encoding="utf-8")
        with result_or_refusal():
            Plan.load(folder / name)
    with result_or_refusal():
        Plan([mutate(random, tomllib.loads(GRID))])


def try_release(random, _):
    with result_or_refusal():
        hs.Release.from_bytes(garble(random, sample().to_bytes().decode()).encode())
    content = fields()
    part = random.choice(["moments"] * 12 + list(content))
    content[part] = mutate(random, content[part])
    with result_or_refusal():
        release = hs.Release.from_bytes(signed(content))
        release.summary().as_html().encode()
        for frame in (release.describe(), release.corr()):
            look_at(describe_columns("", release, frame, 0.05), frame)
        look_at_fit(release.ols(FORMULAS[2], random.choice([None, "classical"])))
        look_at_fit(release.iv(FORMULAS[1]))


@pytest.mark.parametrize(
    "attempt", [try_schema, try_formula, try_restriction, try_plan, try_release]
)
@fuzz
@given(random=randoms)
def test_garbled_input_gives_a_result_or_a_refusal(attempt, tmp_path_factory, random):
    attempt(random, tmp_path_factory.getbasetemp())


def forged(**moments):
    content = fields()
    content["moments"] |= moments
    return hs.Release.from_bytes(signed(content))


def fit(formula="log(y) ~ x + d"):
    return sample().ols(formula)


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: hs.Schema(dict.fromkeys(map(str, range(10_001)))), "10,000 columns"),
        (lambda: hs.Categorical(range(10**12)), "limited to 1,000"),
        (lambda: hs.Categorical([0, 10**5000]), "too large a number"),
        (lambda: hs.Numeric(0, 10**5000), "too large a number"),
        (lambda: hs.Schema.load(written("s.toml", " " * (17 << 20))), "16 MiB"),
        (lambda: sample().ols("log(y) ~ x" + " + x" * 2500), "10,000 characters"),
        (lambda: sample().ols("log(y) ~ " + '"\\' * 4900), "Cannot read the term"),
        (lambda: sample().select("log(y) ~ x + [d ~ z]"), "for iv, not select"),
        (lambda: sample().select("log(y)", keep=[1]), "list of terms"),
        (lambda: fit().wald_test("x, " * 4000), "10,000 characters"),
        (lambda: fit().wald_test("1e-200 * x"), "1e-50 to 1e"),
        (lambda: fit().wald_test("x = 1e308"), "1e-50 to 1e"),
        (lambda: fit().lincom("x # + d"), "Cannot read"),
        (lambda: fit().lincom("x + ǂ99"), "Cannot read"),
        (lambda: fit().predict({"x": 1e300, "d": 0}, "confidence"), "too large to compute"),
        (lambda: fit().predict({"x": 1, "X": 2, "D": 3, " d": 4}), "one column called 'd'"),
        (lambda: fit().predict({"x": {1, 2}, "d": [1, 2]}), "a list as long as"),
        (lambda: hs.load(sample()), "Give a file name"),
        (lambda: sample().save("a\0"), "Give a file name"),
        (lambda: Plan.load(written("p.toml", "n = " + "9" * 5000)), "not valid TOML"),
        (lambda: hs.Release.from_bytes(bytes(65 << 20)), "over 64 MiB"),
        (lambda: forged(triangle=["a"] * 100_000), "damaged at moments.triangle.0"),
        (lambda: forged(noise=1e308).ols("log(y) ~ x"), "too large to compute"),
        (lambda: forged(noise=0, triangle=[0] * 36).describe(), "undefined"),
    ],
)
def test_limits_and_past_failures_are_refused(mistake, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(hs.HushstatError, match=cause):
        mistake()


def test_rows_to_predict_may_differ_in_letter_case():
    assert fit().predict({"D": 2, " X": 1}).item() == pytest.approx(fit().params @ [1, 1, 2])


MARKUP = "=1+1,<img src=x>&\\input{x}%$\\bad$\x1b[2J\u202e"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command beside a release whose every name is markup. Return all that it prints."""
    monkeypatch.chdir(tmp_path)
    columns = {MARKUP + name: hs.Numeric(0, 1) for name in "ydz"}
    columns["g"] = hs.Categorical([MARKUP + "a", MARKUP + "b"])
    replace(release_of(hs.Schema(columns, person=MARKUP)), mechanism=MARKUP).save("r.json")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        output = "".join(capsys.readouterr())
        assert stop.value.code == 0, output
        assert output.replace("\n", "").isprintable()
        return output

    return run


Y, D, Z = (f"`{MARKUP}{name}`" for name in "ydz")


@pytest.mark.parametrize(
    "command",
    [
        ["ols", f"{Y} ~ {D} + g", "--test", D, "--lincom", f"-{D}"],
        ["ols", f"{Y} ~ {D}", f"{Y} ~ g"],
        ["iv", f"{Y} ~ g + [{D} ~ {Z}]"],
        ["select", Y],
        ["describe"],
        ["corr"],
    ],
)
def test_markup_stays_text_in_tables(run, command):
    text, html, latex, table = (
        run(command[0], "r.json", *command[1:], "--format", style)
        for style in ("text", "html", "latex", "csv")
    )
    assert "<img" in text
    assert "<img" not in html
    assert not re.search(r"\\input|\\bad|(?<!\\)%", latex)
    cells = [cell for row in csv.reader(table.splitlines()) for cell in row if "<img" in cell]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_markup_stays_text_in_a_plot_and_a_summary(run):
    run("ols", "r.json", f"{Y} ~ {D}", f"{Y} ~ g", "--plot", "p.svg")
    assert not ElementTree.parse("p.svg").findall(".//{*}img")
    assert "<img" in run("show", "r.json")
    assert "<img" not in hs.load("r.json").summary().as_html()


def test_markup_stays_text_in_the_curators_commands(run):
    y, g, level, person = (MARKUP + name for name in ("y", "g", "a", "id"))
    data, schema = f"{MARKUP}.csv", f"{MARKUP}.toml"
    with Path(data).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[y, g, person], *([5, "b", row] for row in range(99))])
    assert "<img" in run("init", data, "--out", schema)
    draft = Path(schema).read_text("utf-8")
    assert draft.replace("\n", "").isprintable()
    assert [*tomllib.loads(draft)["columns"]] == [y, g, person]

    y, g, level, person = map(json.dumps, (y, g, level, person))
    columns = f'{y}.bounds = [0, 1]\n{g}.levels = [{level}, "b"]'
    written(schema, f"person = {person}\n[columns]\n{columns}")
    assert run("check", data, "--schema", schema).count("Warning:") == 2
    run("budget", "set", "--schema", schema, "--epsilon", "2", "--delta", "1e-6")
    run("release", data, "--schema", schema, "--epsilon", "1", "--delta", "1e-6", "--out", MARKUP)
    assert "<img" in run("budget", "--schema", schema)
    assert "<img" in run("budget", "recover", "--schema", schema, "--out", MARKUP, "--force")
    exported = json.loads(run("budget", "export", "--schema", schema, "--format", "json"))
    assert exported["history"][-1]["data"].endswith(data)
    cells = csv.reader(run("budget", "export", "--schema", schema).splitlines())
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in cells for cell in row)
