import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartlocal import Sample
from chartlocal.parse import parse_reply


def read_cells(*cells):
    lines = ["Label\tValue", *(f"row {i}\t{cell}" for i, cell in enumerate(cells)), "last\t1"]
    table = parse_reply(Sample("\n".join(lines)))
    return [(v[0], u[0]) for v, u in zip(table.values, table.cell_units, strict=True)][:-1]


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        ("1,234", 1234, None),
        ("1,234,567.5", 1234567.5, None),
        ("1.234.567,5", 1234567.5, None),
        ("12,34,567", 1234567, None),
        ("1 234 567", 1234567, None),
        ("1\u202f234,5", 1234.5, None),
        ("1'234.5", 1234.5, None),
        ("1.234", 1.234, None),
        ("0,123", 0.123, None),
        (".5", 0.5, None),
        ("−3.5", -3.5, None),
        ("– 7", -7, None),
        ("+4", 4, None),
        ('"7 per\nyear\nor so"', 7, "per year or so"),
        ("4-", -4, None),
        ("(1,200)", -1200, None),
        ("12.5%", 12.5, "%"),
        ("12,5 %", 12.5, "%"),
        ("$1,200", 1200, "$"),
        ("-$5", -5, "$"),
        ("$-5", -5, "$"),
        ("3,20 €", 3.2, "€"),
        ("USD 40", 40, "USD"),
        ("R$ 7", 7, "R$"),
        ("1.5e3", 1500, None),
        ("2E−2", 0.02, None),
        ("1.2×10^6", 1.2e6, None),
        ("3 × 10⁻²", 0.03, None),
        ("10³", 1000, None),
        ("110²", 110, None),
        ("1.1k", 1100, None),
        ("15K", 15000, None),
        ("2.3M", 2.3e6, None),
        ("4.1bn", 4.1e9, None),
        ("$2B", 2e9, "$"),
        ("£5m", 5e6, "£"),
        ("8.2 million people", 8.2e6, "people"),
        ("3万", 30000, None),
        ("5 m", 5, "m"),
        ("300 K", 300, "K"),
        ("12 km", 12, "km"),
        ("64 MB", 64, "MB"),
        ("21°C", 21, "°C"),
        ("9 m²", 9, "m2"),
        ("42*", 42, None),
        ("3.1 ± 0.2", 3.1, None),
        ("120 (35%)", 120, None),
        ("１２", 12, None),
    ],
)
def test_printed_number_gives_value_and_unit(cell, value, unit):
    assert read_cells(cell) == [(value, unit)]


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "-",
        "nan",
        "N/A",
        "inf",
        "1e999",
        "10-20",
        "2019-01-02",
        "1.2.3",
        "1/2",
        "10. oops",
        "Q1",
    ],
)
def test_non_numeric_cell_has_no_value(cell):
    assert read_cells(cell) == [(None, None)]


def test_unambiguous_number_determines_the_decimal_mark():
    assert [v for v, _ in read_cells("1,234", "2,5", "1.250")] == [1.234, 2.5, 1250]
    assert [v for v, _ in read_cells("1,234", "2.5", "1.250")] == [1234, 2.5, 1.25]


def test_m_is_millions_beside_other_abbreviations():
    assert [v for v, _ in read_cells("900k", "1.2m")] == [900_000, 1_200_000]


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers_round_trip(cents, marks):
    printed = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert read_cells(printed) == [(cents / 100, None)]
