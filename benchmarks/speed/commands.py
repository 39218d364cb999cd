"""Each command in a new process, beside the import that any such program pays for."""

import pandas as pd

from benchmarks.speed.tables import CPS_MODEL, RELEASE_OPTIONS, rng
from benchmarks.speed.timing import HUSHSTAT, command, compare, peak_of_command, python
from hushstat.examples import CPS_DATA, CPS_SCHEMA


def commands():
    def time_command(name, *arguments, beside="pandas", repeats=5):
        words, peer = (HUSHSTAT, *name.split(), *arguments), f"import {beside}"
        peak = peak_of_command(*words)
        compare(f"hushstat {name}", command(*words), {peer: python(peer)}, repeats, peak)

    time_command("--help", beside="numpy", repeats=15)
    time_command("check", CPS_DATA, "--schema", CPS_SCHEMA)
    time_command("release", CPS_DATA, "--schema", CPS_SCHEMA, *RELEASE_OPTIONS)
    time_command("show", "out.json")
    time_command("ols", "out.json", CPS_MODEL, repeats=9)
    time_command("select", "out.json", "log(wage)")
    time_command("plan", "--schema", CPS_SCHEMA, "--rows", 28_000, "--epsilon", 1)
    time_command("demo")

    for name in ("label", "prediction"):
        answers = pd.Series(rng.choice(["cat", "dog"], 100_000), name=name)
        answers.rename_axis("id").to_csv(f"{name}.csv")
    options = "--out", "team.guard", "--queries", 200, "--classes", "cat,dog"
    command(HUSHSTAT, "guard", "create", "label.csv", *options)()
    time_command("guard score", "team.guard", "prediction.csv")
