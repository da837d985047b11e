from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from chartlocal import Table, ensemble

ROWS = ["1990", "1991", "1992", "2", "10", "Jan 2020", "Jun 2020", "18-24", "25-34", "Q1", "Q2"]
COLUMNS = ["Male", "Female", "Austria", "Australia", "Group A", "Group B", "Total"]
numbers = st.integers(-(10**6), 10**6).map(lambda cents: cents / 100)


def draw_labels(names, unique=True):
    return st.lists(st.sampled_from(names), min_size=1, max_size=6, unique=unique).map(tuple)


def draw_table(rows, columns, cell=numbers):
    grid = st.tuples(*[st.tuples(*[cell] * len(columns))] * len(rows))
    return grid.map(lambda values: Table(rows, columns, values))


@st.composite
def tables(draw, unique=True):
    return draw(
        draw_table(
            draw(draw_labels(ROWS, unique)), draw(draw_labels(COLUMNS, unique)), numbers | st.none()
        )
    )


@st.composite
def samples(draw):
    """Readings of one chart, which may miss rows."""
    rows, columns = draw(draw_labels(ROWS)), draw(draw_labels(COLUMNS))
    row_subsets = st.lists(st.sampled_from(rows), min_size=max(1, len(rows) - 1), unique=True).map(
        tuple
    )
    return draw(
        st.lists(
            row_subsets.flatmap(lambda subset: draw_table(subset, columns)), min_size=1, max_size=6
        )
    )


def get_values(replies, **options):
    table = ensemble(replies, **options).table
    return {
        frozenset((row, column)): value
        for row, line in zip(table.rows, table.values, strict=True)
        for column, value in zip(table.columns, line, strict=True)
    }


def shuffle_rows(table, random):
    order = random.sample(range(len(table.rows)), len(table.rows))
    rows, grid = (tuple(items[i] for i in order) for items in (table.rows, table.values))
    return replace(table, rows=rows, values=grid)


def shuffle_table(table, random):
    return shuffle_rows(shuffle_rows(table, random).transposed(), random).transposed()


@given(samples(), st.randoms(use_true_random=False))
def test_shuffling_rows_and_columns_changes_no_value(replies, random):
    assert get_values([shuffle_table(table, random) for table in replies]) == get_values(replies)


@given(samples(), st.randoms(use_true_random=False))
def test_transposing_changes_no_value(replies, random):
    transposed = [table.transposed() if random.random() < 0.5 else table for table in replies]
    assert get_values(transposed) == get_values(replies)


@given(
    tables(unique=False),
    st.integers(1, 20),
    st.sampled_from(["median", "mean", "huber", "weighted", "ransac"]),
)
def test_copies_of_a_table_give_that_table(table, k, aggregator):
    assert ensemble([table] * k, aggregator=aggregator).table == table


@given(st.data(), st.integers(2, 6), st.sampled_from(["default", "paper"]))
def test_outliers_keep_aggregate_within_inlier_range(data, count, method):
    rows, columns = data.draw(draw_labels(ROWS)), data.draw(draw_labels(COLUMNS))
    inliers = [data.draw(draw_table(rows, columns)) for _ in range(count)]
    outliers = draw_table(rows, columns, st.floats(-1e30, 1e30))
    mixed = data.draw(st.permutations(inliers + data.draw(st.lists(outliers, max_size=count - 1))))
    readings = [get_values([table]) for table in inliers]
    for key, value in get_values(mixed, method=method, early_stop=False).items():
        assert min(r[key] for r in readings) <= value <= max(r[key] for r in readings)
