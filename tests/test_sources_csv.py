from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hushstat.errors import HushstatError
from hushstat.schema import Categorical, Numeric, Schema
from hushstat.sources import delimited, open_table

DESIGN = Schema({"pay": Numeric(0, 5000), "area": Categorical(["north", "south"])}).design()
CLEAN = "id,pay,area,note\n1,1.5,north,a\n2,1200,south,b\n3,7,south,c\n"
SEMICOLONS = CLEAN.replace(",", ";")
SHARED = Path(__file__).parents[2] / "shared" / "data"


def values(data, design=DESIGN):
    return np.hstack(list(open_table(data, design).map(lambda block: block.values)))


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return values(tmp_path / "t.csv").tolist()

    return read


SAME = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "BOM": "\ufeffpay,area\n1.5,north\n1200,south\n7,south\n",
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"'),
    "titles": 'The "big survey\npay,by year\n\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n , ,,,,\n"),
    "spaces and case": CLEAN.upper().replace(",", " , "),
    "quotes": CLEAN.replace("1200,south,b", '"1200","south","b, ""c""\n4,5,north,d"'),
    "a name like a summary's": CLEAN.replace("2,1200", "Sum,1200"),
    "totals within a cell": CLEAN.replace(",b", ',"spent:\ntotal, 5"'),
    "missing": CLEAN + "4,NA,north,\n5,.,north,\n6,,north,\n7,1,,\n8,nan,north,\n",
    "wide": CLEAN.replace("\n", ",x" * 5000 + "\n"),
}


@pytest.mark.parametrize("part_characters", [1, 10**6])
@pytest.mark.parametrize("form", SAME)
def test_files_as_people_save_them_read_the_same(read, form, part_characters, monkeypatch):
    monkeypatch.setattr(delimited, "PART_CHARACTERS", part_characters)
    assert read(SAME[form]) == [[1.5, 1200, 7], [0, 1, 1]]


@pytest.mark.parametrize("part_characters", [1, 10**6])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("1200", "1,200"), "Line 3 .* 5 fields where the header has 4"),
        (CLEAN.replace("2,1200", "1200"), "Line 3 .* 3 fields where the header has 4"),
        (CLEAN.replace("1200", '"1,200"'), "Line 3 .*'1,200' .* thousands"),
        (
            SEMICOLONS.replace("1200", "1.200").replace("1.5", "1,5"),
            "Line 3 .*'1.200' .* thousands",
        ),
        (SEMICOLONS.replace("1200", "1,200"), "Line 3 .*'1,200' .* thousands"),
        (CLEAN.replace(",b", ',"b'), "Line 3 .* unclosed"),
        (CLEAN.replace("h,a", 'h,"a').replace(",c", ',"c'), "Line 2 .* unclosed"),
        (CLEAN.replace(",a\n", ",äöüäöü\n") + "Sum,1208.5,,\n\n", "Line 5 .* totals"),
        (CLEAN + "Total,1208.5,south,\n", "Line 5 .* totals"),
        (
            "Title\n" + CLEAN.replace(",a\n", ',"a\na"\n\n').replace("7", "?"),
            r"Line 7 .*'pay': '\?'",
        ),
        (CLEAN.replace("north", "west"), "Line 2 .*'area': 'west' is not among"),
        (CLEAN.replace("area", "zone"), "no column 'area'; it has 'id', 'pay', 'zone', 'note'"),
        (CLEAN.replace("note", "pay"), "2 columns called 'pay'"),
        ("", "no row of column names"),
        (CLEAN.replace("2,1200", "Subtotal,1200"), "Line 3 .* totals"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(read, text, cause, part_characters, monkeypatch):
    monkeypatch.setattr(delimited, "PART_CHARACTERS", part_characters)
    with pytest.raises(HushstatError, match=cause):
        read(text)


def test_three_decimals_are_read_where_other_numbers_settle_the_mark(read):
    assert read("pay;area\n1,234;north\n0,5;south\n") == [[1.234, 0.5], [0, 1]]


@pytest.mark.parametrize("other_pay", ["4", "NA", ".", '"4,5"'])
def test_one_row_does_not_change_how_the_levels_of_others_are_read(tmp_path, other_pay):
    design = Schema({"pay": Numeric(0, 9), "area": Categorical(["north", "", "NA"])}).design()
    (tmp_path / "t.csv").write_text(f'pay,area\n1,""\n2,NA\n3,\n{other_pay},\n')
    assert values(tmp_path / "t.csv", design).tolist() == [[1, 2], [1, 0], [0, 1]]


def test_average_may_be_the_last_answer_while_totals_are_still_refused(tmp_path):
    design = Schema({"health": Categorical(["poor", "average"]), "age": Numeric(0, 99)}).design()
    path, text = tmp_path / "t.csv", "health,age\npoor,70\naverage,20\n"
    path.write_text(text)
    assert values(path, design).tolist() == [[0, 1], [70, 20]]
    path.write_text(text + "Total,90\n")
    with pytest.raises(HushstatError, match=r"Line 4 .* totals"):
        values(path, design)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("other_pay", ["4", "0.5", "NA", ".", '"4,5"'])
def test_one_row_does_not_change_how_the_numbers_of_others_are_read(read, separator, other_pay):
    pays = ["1", '""', "", '"2"', " 3", "4e0", "+5", "nan"]
    rows = [("pay", "area"), *((pay, "south") for pay in pays), (other_pay, "")]
    assert read("\n".join(map(separator.join, rows)))[0] == [1, 2, 3, 4, 5]


def test_other_encodings_are_refused(read):
    with pytest.raises(HushstatError, match="not UTF-8"):
        read(CLEAN, "utf-16")


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the real data sets")
@pytest.mark.parametrize("name", ["cps1988", "star", "ca_housing", "k401ksubs"])
def test_real_files_read_as_pandas_reads_them(name):
    design = Schema.load(SHARED / f"{name}.toml").design()
    frame = pd.read_csv(SHARED / f"{name}.csv")
    coded = values(SHARED / f"{name}.csv", design)
    assert coded.shape[1] == len(frame.dropna())
    np.testing.assert_allclose(coded, values(frame, design), rtol=1e-12)
