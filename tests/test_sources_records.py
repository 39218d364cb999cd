"""The scan by bits agrees with CSV's grammar, written as a pattern."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from hushstat.sources.records import Records

FIELD = rb'(?:(?:"[^"]*")+|[^"\n;]*)'
RECORD = re.compile(rb"(?:%s;)*%s\n" % (FIELD, FIELD))
SCRAPS = [";", "\n", '"', '""', "a", "é" * 29, ';"a;\n";', f'\n"{";" * 70}"\n', "1;2\n" * 9]


@settings(derandomize=True, max_examples=1000)
@given(st.lists(st.sampled_from(SCRAPS), max_size=25))
def test_rows_and_fields_are_those_of_the_grammar(scraps):
    text, bounds, fields = "".join([*scraps, "\n"]).encode(), [0], []
    while row := RECORD.match(text, bounds[-1]):
        bounds.append(row.end())
        fields.append(re.sub(rb'"[^"]*"', b"", row[0]).count(b";") + 1)
    records = Records.of(text, ";")
    assert (records.bounds.tolist(), records.fields.tolist()) == (bounds, fields)
