"""Releases of files, which each part writes in the current folder."""

from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
from polars.selectors import numeric, string

import hushstat as hs
from benchmarks.speed.tables import RELEASE_OPTIONS, normal, private_fit, rng
from benchmarks.speed.timing import HUSHSTAT, command, compare, peak_of_command, python
from hushstat.examples import CPS_DATA, CPS_SCHEMA

PIECE_ROWS = 2_000_000


def files():
    rows, schema = repeated(20_000_000), normal_schema()
    for name, path in (("CSV", "rows.csv"), ("Parquet", "rows.parquet")):
        time_file(f"20M × 10, {name}", save(rows, path), schema, 5)
        words = HUSHSTAT, "release", path, "--schema", schema, *RELEASE_OPTIONS
        scan = f"import polars as pl; pl.scan_{name.lower()}({path!r}).sum().collect()"
        compare("the same, as a command", command(*words), {"one Polars scan": python(scan)})
    normal(20_000_000).to_parquet("rows.parquet")
    time_file("20M × 10, Parquet from pandas", "rows.parquet", schema)
    people = rows.with_columns(id=rng.integers(4_000_000, size=20_000_000))
    time_file("20M × 10, Parquet, 4M people", save(people, "rows.parquet"), normal_schema("id"))

    survey = pl.read_csv(CPS_DATA).sample(10_000_000, with_replacement=True, seed=0)
    survey = survey.with_columns(pl.when(rng.random(len(survey)) > 0.05).then("wage"))
    survey.write_csv("rows.csv", quote_style="non_numeric", null_value="NA")
    time_file("10M of cps1988, CSV with quotes and NA", "rows.csv", CPS_SCHEMA, null_values="NA")
    time_file("10M of cps1988, Parquet", save(survey.lazy(), "rows.parquet"), CPS_SCHEMA)


def huge():
    rows = repeated(200_000_000)
    for name, path in (("CSV", "rows.csv"), ("Parquet", "rows.parquet")):
        time_file(f"200M × 10, {name}", save(rows, path), normal_schema(), 1)
        Path(path).unlink()
    people = repeated(100_000_000).with_row_index("id").with_columns(pl.col("id") % 20_000_000)
    path = save(people, "rows.parquet")
    time_file("100M × 10, Parquet, 20M people", path, normal_schema("id"), 1)


def formats():
    import pyreadstat

    table, schema = normal(200_000).round(6), normal_schema()
    pyreadstat.write_dta(table, "rows.dta")
    pyreadstat.write_sav(table, "rows.sav")
    pyreadstat.write_xport(table, "rows.xpt", file_format_version=5)
    table.to_excel("rows.xlsx", index=False)
    table.to_csv("rows.csv.gz", index=False)
    table.to_csv("rows.tsv", index=False, sep="\t")
    table.to_csv("rows.csv", index=False, sep=";", decimal=",")
    for name, path, read in (
        ("Stata", "rows.dta", pd.read_stata),
        ("SPSS", "rows.sav", pd.read_spss),
        ("SAS transport", "rows.xpt", pd.read_sas),
        ("Excel", "rows.xlsx", partial(pd.read_excel, engine="calamine")),
        ("tab-separated", "rows.tsv", pd.read_table),
        ("gzipped CSV", "rows.csv.gz", pd.read_csv),
        ("CSV with decimal commas", "rows.csv", partial(pd.read_csv, sep=";", decimal=",")),
    ):
        peers = {"pandas and statsmodels": partial(ordinary_fit, read, path)}
        ours = private_fit(path, hs.Schema.load(schema))
        compare(f"200,000 × 10, {name}", ours, peers, peak=peak_of_release(path, schema))


def ordinary_fit(read, path):
    import statsmodels.api as sm

    table = read(path)
    return sm.OLS(table.pop("y"), sm.add_constant(table)).fit().bse


def cluster():
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    path, schema = save(repeated(10_000_000), "rows.parquet"), hs.Schema.load(normal_schema())
    alone = {"hushstat without Dask": private_fit(path, schema)}
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as workers, Client(workers) as client:
        for name, data in (("Dask frame", dd.read_parquet(path)), ("file sent to workers", path)):
            compare(f"10M × 10, {name}", private_fit(data, schema, scheduler=client), alone, 2)
        plan = hs.lab.Plan.grid(n=20_000, mechanism="whitened", trials=200)
        simulate = partial(hs.lab.simulate, plan, progress=False)
        alone = {"hushstat without Dask": simulate}
        compare("200 trials of the default mechanism", partial(simulate, client=client), alone, 2)


def time_file(task, path, schema, repeats=3, **options):
    """The peer parses every cell of the file, and does almost nothing with them."""
    scan = getattr(pl, f"scan_{Path(path).suffix[1:]}")(path, **options)
    totals = scan.select(numeric().sum(), string().str.len_bytes().sum())
    peers = {"one Polars scan": totals.collect}
    ours = private_fit(path, hs.Schema.load(schema))
    compare(task, ours, peers, repeats, peak_of_release(path, schema))


def peak_of_release(path, schema):
    return peak_of_command(HUSHSTAT, "release", path, "--schema", schema, *RELEASE_OPTIONS)


def repeated(rows):
    piece = pl.from_pandas(normal(PIECE_ROWS).round(6)).lazy()
    return pl.concat([piece] * (rows // PIECE_ROWS))


def save(rows, path):
    getattr(rows, f"sink_{Path(path).suffix[1:]}")(path)
    return path


def normal_schema(person=None):
    lines = [f'person = "{person}"'] if person else []
    lines += ["[columns]", *(f"{name} = {{ bounds = [-100, 100] }}" for name in normal(1))]
    path = Path(f"{person or 'rows'}.toml")
    path.write_text("\n".join(lines))
    return path
