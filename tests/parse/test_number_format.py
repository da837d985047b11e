from pathlib import Path

import pytest

import chartlocal
from chartlocal.parse.number_format import get_decimal_mark


def combine_cells(cells, delimiter, **options):
    lines = [f"row {chr(97 + index)}{delimiter}{cell}" for index, cell in enumerate(cells.split())]
    return chartlocal.ensemble(["\n".join([f"Region{delimiter}Sales", *lines])], **options)


def get_values(result):
    return [value for (value,) in result.table.values]


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        ("2.600 7.100 930", ";", [2600, 7100, 930]),
        ("2.615 7.125 930", ";", [2615, 7125, 930]),
        ("2.600 7.100 930", "\t", [2600, 7100, 930]),
        ("2,615 7,125 930", "|", [2615, 7125, 930]),
        ("2.615 1.250.000", "|", [2615, 1250000]),
        ("2.615 0.125", ";", [2.615, 0.125]),
        ("2.615 7.125 3", "|", [2.615, 7.125, 3]),
        ("2,615 7", ";", [2.615, 7]),
        ("2.615 4300", "|", [2.615, 4300]),
        ("2.600 7.100 930", ",", [2.6, 7.1, 930]),
    ],
)
def test_number_format_is_inferred_from_the_table(cells, delimiter, expected):
    result = combine_cells(cells, delimiter)
    assert (get_values(result), result.status) == (expected, "ok")


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [("2.615 7.125", ";"), ("2.615 7.125", "|"), ("2,615 7,125", "\t"), ("2.615 930", "|")],
)
def test_ambiguous_format_gives_review_and_names_the_value(cells, delimiter):
    result = combine_cells(cells, delimiter)
    assert result.status == "review"
    assert cells.split()[0] in result.message
    assert "--locale" in result.message


@pytest.mark.parametrize(("locale", "expected"), [("de", 2615), ("pt-BR", 2615), ("en_US", 2.615)])
def test_locale_resolves_an_ambiguous_format(locale, expected):
    result = combine_cells("2.615", ";", locale=locale)
    assert (get_values(result), result.status) == ([expected], "ok")


def test_unambiguous_numbers_take_priority_over_the_locale():
    assert get_values(combine_cells("2.615 3.5", "|", locale="de")) == [2.615, 3.5]


def test_integers_in_another_column_are_no_evidence():
    result = chartlocal.ensemble(["Group | Ratio | n\nA | 1.200 | 850\nB | 3.400 | 910"])
    assert result.table.values == ((1.2, 850), (3.4, 910))


def test_unknown_locale_is_a_usage_error():
    with pytest.raises(chartlocal.UsageError, match="klingon"):
        get_decimal_mark("klingon")


def test_command_reports_ambiguity_and_accepts_a_locale(cli):
    Path("reply.csv").write_text("Region;Sales\nNorth;2.615\n")
    assert "review: the separator in 2.615" in cli("ensemble", "reply.csv").stderr
    result = cli("ensemble", "reply.csv", "--locale", "en")
    assert result.stdout == "Region,Sales\nNorth,2.615\n"
    assert "review" not in result.stderr
