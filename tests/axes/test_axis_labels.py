"""Dates, categories, captions, data labels and manual axes."""

import numpy as np
import pytest
from pytest import approx

from chartlocal.datamodel.geometry import Box
from chartlocal.datamodel.layout import PlotArea
from chartlocal.errors import UsageError
from chartlocal.measure.axes.captions import extract_unit
from chartlocal.measure.axes.manual import ManualAxis, ManualTick

from layout_builder import (
    PLOT_BOX,
    calibrate_items,
    calibrate_x,
    calibrate_y,
    get_range,
    make_axis,
    make_text,
)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("2020-01-01|2020-01-11|2020-01-21", "2020-01-21"),
        ("30/09/2019|31/12/2019|31/03/2020", "2020-03-31"),
        ("9/30/19|12/31/19|3/31/20", "2020-03-31"),
        ("01.02.2020|01.03.2020|01.04.2020", "2020-04-01"),
        ("Jan 2019|Jul 2019|Jan 2020", "2020-01-01"),
        ("Nov-19|Dec-19|Jan-20|Feb-20", "2020-02-01"),
        ("Oct|2021|Apr|Jul", "2021-07-01"),
        ("Q3 '19|Q4 '19|Q1 '20", "2020-01-01"),
        ("Mar 1, 2021|Mar 8, 2021|Mar 15, 2021", "2021-03-15"),
    ],
)
def test_date_axis(labels, expected):
    labeled = calibrate_x(labels.split("|"))
    assert (labeled.get_x(PLOT_BOX.right), labeled.review_reasons) == (expected, ())


AMBIGUOUS_DATES = ["01/02/2020", "01/03/2020", "01/04/2020"]


def test_ambiguous_day_order_needs_review():
    assert "--locale" in calibrate_x(AMBIGUOUS_DATES).review_reasons[0]


@pytest.mark.parametrize(("locale", "expected"), [("en_GB", "2020-04-01"), ("en_US", "2020-01-04")])
def test_locale_settles_day_order(locale, expected):
    labeled = calibrate_x(AMBIGUOUS_DATES, locale=locale)
    assert (labeled.get_x(PLOT_BOX.right), labeled.review_reasons) == (expected, ())


def test_months_without_a_year_get_no_date():
    assert calibrate_x(["Jan", "Mar", "May"]).get_x(400) is None


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("1990|1992|1994", "1990|1991|1992|1993|1994"),
        ("2020|2021", "Q1 2020|Q2 2020|Q3 2020|Q4 2020|Q1 2021"),
        ("Jan|Mar|May", "Jan|Feb|Mar|Apr|May"),
        ("Nov '19|Jan '20|Mar '20", "Nov '19|Dec '19|Jan '20|Feb '20|Mar '20"),
        ("0|0.5|1", "0|0.25|0.5|0.75|1"),
        ("A|B|C", "A||B||C"),
        ("2009/10|2010/11|2011/12", "2009/10||2010/11||2011/12"),
    ],
)
def test_positions_between_labels_are_interpolated(labels, expected):
    names = calibrate_x(labels.split("|")).name_positions(np.linspace(100, 700, 5).tolist())
    assert [name.label for name in names] == expected.split("|")


def test_repeated_labels_are_joined_with_groups_of_unequal_size():
    groups = make_text("WT", 200, 485, "group_label"), make_text("KO", 500, 485, "group_label")
    labeled = calibrate_x(["a", "b", "a", "b", "c"], *groups, pixels=[150, 250, 400, 500, 600])
    assert [c.label for c in labeled.categories] == ["WT a", "WT b", "KO a", "KO b", "KO c"]


def test_staggered_labels_are_one_axis():
    upper = make_axis(["A", "C"], "bottom", [200, 500])
    lower = make_axis(["B", "D"], "bottom", [350, 650], shift=14)
    [x_axis] = calibrate_items(*upper, *lower).plots[0].x_axes
    assert [category.label for category in x_axis.categories] == ["A", "B", "C", "D"]


def test_labels_of_an_inset_are_not_an_axis_of_the_main_plot():
    inset = Box(400, 100, 650, 250)
    labels = *make_axis(["0", "5", "10"]), *make_axis(["1", "2", "3"], box=inset)
    [plot] = calibrate_items(*labels, areas=(PLOT_BOX, PlotArea(inset, kind="inset"))).plots
    assert [*map(get_range, plot.y_axes)] == [approx((0, 10))]


def test_color_bar_has_its_own_scale():
    bar = Box(730, 50, 750, 450)
    labels = make_axis(["-1", "0", "1"], "right", box=bar)
    figure = calibrate_items(*labels, areas=(PLOT_BOX, PlotArea(bar, kind="color_bar")))
    assert (get_range(figure.color_bar), figure.plots[0].y_axes) == (approx((-1, 1)), ())


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Time (s)", "s"),
        ("Crack width [mm]", "mm"),
        ("κ (W/(m K))", "W/(m K)"),
        ("T / K", "K"),
        ("Weight %", "%"),
        ("Revenue in million euros", "million euros"),
        ("Change in temperature", None),
        ("Groups (n = 25)", None),
        ("Complexity index (CI)", None),
        ("log(dose)", None),
    ],
)
def test_extract_unit(title, expected):
    assert extract_unit(title) == expected


def test_unit_on_one_tick_label_applies_to_the_axis():
    assert calibrate_y(["0", "50", "100%"]).axis.unit == "%"


def test_title_source_and_axis_titles():
    figure = calibrate_items(
        *make_axis(["0", "5", "10"]),
        make_text("Harvest", 400, 20, "title"),
        make_text("Year", 400, 490, "x_axis_title"),
        make_text("Mass", 50, 250, "y_axis_title"),
        make_text("Source: FAO", 100, 520, "other"),
    )
    actual = figure.title, figure.source, figure.plots[0].x_title, figure.plots[0].y_title
    assert actual == ("Harvest", "FAO", "Year", "Mass")


def parse_labels(labels, *items):
    texts = (make_text(label, 300, 200, "data_label") for label in labels)
    return calibrate_items(*texts, *items).data_labels


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("12.5%", (12.5, "%", "")),
        ("-1,300", (-1300, None, "")),
        ("North: 40%", (40, "%", "North")),
        ("40% Far East", (40, "%", "Far East")),
        ("$1.2bn", (1.2e9, "$", "")),
    ],
)
def test_data_label(label, expected):
    [parsed] = parse_labels([label])
    assert (parsed.value, parsed.unit, parsed.name) == expected


def test_hollow_marker_read_as_a_letter_is_no_data_label():
    assert parse_labels(["O"]) == ()


def test_axis_magnitude_settles_separator_of_data_labels():
    labels = parse_labels(["1.234", "3.456"], *make_axis(["0", "2000", "4000"]))
    assert [(x.value, x.review_reason) for x in labels] == [(1234, None), (3456, None)]


def test_ambiguous_data_labels_without_axis_need_review():
    assert all(label.review_reason for label in parse_labels(["1.200", "3.400"]))


def calibrate_manually(low, high, *, top=50, is_log=False):
    axis = ManualAxis((ManualTick(100, 450, low), ManualTick(100, top, high)), is_log)
    return calibrate_y(["0", "5", "10"], manual_axes={"y": axis})


def test_manual_axis_replaces_detected_axis():
    assert calibrate_manually("1", "100", is_log=True).axis.to_value(250) == approx(10)


@pytest.mark.parametrize(
    ("low", "options", "message"),
    [
        ("9", {}, "must differ"),
        ("1", {"top": 448}, "must differ"),
        ("0", {"is_log": True}, "above"),
    ],
)
def test_invalid_manual_axis_raises_usage_error(low, options, message):
    with pytest.raises(UsageError, match=message):
        calibrate_manually(low, "9", **options)


def test_word_among_numbers_keeps_its_label():
    labeled = calibrate_x(["Control", "2", "4", "6", "8"])
    names = labeled.name_positions([100, 250, 325, 400])
    assert [name.label for name in names] == ["Control", "2", "3", "4"]


def test_misread_label_between_ticks_is_corrected():
    labeled = calibrate_x(["2016", "2017", "2O1B", "2019", "2020"])
    assert labeled.categories[2].label == "2018"


def test_unordered_numbers_are_categories_that_need_review():
    labeled = calibrate_x(["7", "90", "1", "400", "13"])
    assert (labeled.is_continuous, len(labeled.review_reasons)) == (False, 1)
