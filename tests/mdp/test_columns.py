"""The reader of tables of rows gives what the cells mean, or names the column and the row."""

import collections
import csv
import datetime
import io

import numpy as np
import pandas as pd
import pytest

from wia_rl.mdp.cells import label_column
from wia_rl.mdp.forms.columns import Columns

NAMES = {"a": "a", "b": "b"}
TABLE = {"a": [5, 3, 5], "b": [3, 7, 5]}
Row = collections.namedtuple("Row", "a b")


def read(table, names=NAMES, **options):
    labels, codes = Columns(table, names).labels(*names, **options)
    return labels, [each.tolist() for each in codes]


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        {name: np.array(cells, dtype=np.uint8) for name, cells in TABLE.items()},
        {name: list(np.array(cells)) for name, cells in TABLE.items()},
        {name: pd.Series(cells) for name, cells in TABLE.items()},
        {" A ": TABLE["a"], "B": TABLE["b"], "other": None},
        [Row(5, 3), Row(3, 7), Row(5, 5)],
        pd.DataFrame(TABLE).to_dict(),
        pd.DataFrame(TABLE).to_dict("records"),
        pd.DataFrame(TABLE).to_records(),
        pd.DataFrame(TABLE).set_index("a"),
        pd.DataFrame(TABLE).set_index("a")["b"],
        pd.DataFrame(TABLE).set_index(["b", "a"]),
        *(pd.DataFrame(TABLE).astype(kind) for kind in ("Int64", "category", float, object)),
    ],
)
def test_every_form_of_a_table_gives_the_same_plain_labels(table):
    labels, codes = read(table)
    assert (labels, codes) == ([5, 3, 7], [[0, 1, 0], [1, 2, 0]])
    assert {type(label) for label in labels} == {int}


@pytest.mark.parametrize(
    "cells",
    [
        [(1, 2), (3, 4), (1, 2)],
        [[1, 2], (3, 4), np.array([1, 2])],
        [(np.int64(1), 2), (3, 4), (1.0, 2)],
        np.array([[1, 2], [3, 4], [1, 2]]),
    ],
)
def test_lists_and_arrays_are_tuples(cells):
    assert repr(read({"a": cells}, {"a": "a"})) == "([(1, 2), (3, 4)], [[0, 1, 0]])"


def test_several_columns_make_a_tuple():
    table = pd.DataFrame({"n": [1, 2], "day": ["mo", "tu"], "m": [2, None], "then": ["tu", "mo"]})
    names = {"a": ["n", "day"], "b": ["m", "then"]}
    labels, codes = read(table, names, ignoring={"b": np.array([False, True])})
    assert (labels, codes) == ([(1, "mo"), (2, "tu")], [[0, 1], [1, -1]])


def test_a_column_of_another_role_is_not_taken_for_a_near_name():
    with pytest.raises(ValueError, match="no column 's_'"):
        read({"s": [1], "t": [2]}, {"a": "s", "b": "s_"})


def test_the_standard_librarys_reader_is_a_table():
    assert read(csv.DictReader(["a,b", "x,y"])) == (["x", "y"], [[0], [1]])


def test_dates_stay_dates():
    labels, _ = read({"a": np.array(["2020-01-02"], dtype="datetime64[ns]")}, {"a": "a"})
    assert labels == [datetime.datetime(2020, 1, 2)]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s")])
@pytest.mark.parametrize("method", ["labels", "numbers", "flags"])
def test_a_missing_value_is_named(gap, method):
    table = pd.DataFrame({"a": pd.Series([1, gap], dtype=object)}).set_axis(["x", "y"])
    with pytest.raises(ValueError, match="column 'a', row 'y': the value is missing"):
        getattr(Columns(table, NAMES), method)("a")


@pytest.mark.parametrize("kind", [float, "Int64", "Float64", "category"])
def test_a_missing_label_is_allowed_only_where_it_is_ignored(kind):
    table = pd.DataFrame({"a": [1, 2], "b": pd.Series([None, 4]).astype(kind)})
    found = read(table, ignoring={"b": np.array([True, True])})
    assert repr(found) == "([1, 2, 4], [[0, 1], [-1, 2]])"
    with pytest.raises(ValueError, match="column 'b', row 0"):
        read(table, ignoring={"b": np.array([False, True])})


def test_long_numbers_that_a_gap_has_rounded_are_refused():
    table = pd.DataFrame({"a": [2**60, 2**60 + 1], "b": [2**60 + 1, None]})
    with pytest.raises(ValueError, match=r"column 'b', row 0 .* too long"):
        read(table, ignoring={"b": np.array([False, True])})


@pytest.mark.parametrize(
    ("one", "other"),
    [(1, "1"), (1, "1.0"), ("a", " a"), ((1, 2), "(1, 2)"), ((1, "x"), ("1", "x"))],
)
def test_one_label_written_in_two_ways_is_refused(one, other):
    with pytest.raises(ValueError, match=r"column 'a', row 0 has .* but column 'b', row 1 has"):
        read({"a": [one, one], "b": [one, other]})


def test_flags_and_numbers_may_be_text():
    table = {"a": ["False", " TRUE", 0, 1.0, np.True_], "b": ["1/4", " 2e1", 3, True, "-0.5"]}
    columns = Columns(table, NAMES)
    assert columns.flags("a").tolist() == [False, True, False, True, True]
    assert columns.numbers("b").tolist() == [0.25, 20, 3, 1, -0.5]


@pytest.mark.parametrize(
    ("method", "cell"),
    [
        *(("flags", cell) for cell in (2, 0.5, "maybe", "")),
        *(("numbers", cell) for cell in ("0,5", "50%", np.inf, [1, 2], "1/0")),
        *(("labels", cell) for cell in ({"x": 1}, (1, np.nan))),
    ],
)
def test_a_cell_that_means_nothing_is_named(method, cell):
    table = pd.DataFrame({"a": [1, cell]}, index=[7, 7])
    with pytest.raises(ValueError, match=r"column 'a', row 7 \(at position 1\) has"):
        getattr(Columns(table, NAMES), method)("a")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("log.csv", "read_csv"),
        (np.zeros((2, 2)), "named columns"),
        ([(1, 2)], "named columns"),
        ([], "no rows"),
        (pd.DataFrame(columns=["a", "b"]), "no rows"),
        ({"x": [1]}, "no column 'a'; it has 'x'"),
        ({"a": [1], "c": [1]}, "no column 'b'.* b="),
        ({"a;b": ["1;2"]}, "sep="),
        ({"a": [1], "b": [1, 2]}, "column 'b' has 2 rows, but column 'a' has 1"),
        ({"a": [1], "b": "x"}, "column 'b' must be a list"),
        ({"a": pd.Series([1, 2]), "b": pd.Series([1, 2], index=[1, 0])}, "different indexes"),
        (pd.DataFrame([[1, 2, 3]], columns=["a", "b", "b"]), "more than one column 'b'"),
        (pd.read_csv(io.StringIO("a,b,b\n1,2,3")), "more than one column 'b'"),
    ],
)
def test_a_table_of_the_wrong_form_is_refused(table, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read(table)


@pytest.mark.parametrize(
    "labels", [(4, 9), ((0, 1), (2, 3)), ("a", 1), (1, 2.5), (-1, 2**63), (True, False)]
)
def test_pandas_takes_a_column_of_labels_as_it_is(labels):
    column = pd.DataFrame({"a": label_column(labels, np.array([1, 0, 1]))})["a"]
    assert repr(column.tolist()) == repr([labels[1], labels[0], labels[1]])
