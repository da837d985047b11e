import pytest

from chartlocal.parse.repetition import find_repetition_start

HEADER = "Year | A | B\n1999 | 1 | 2\n"


@pytest.mark.parametrize(
    ("start", "block"),
    [
        (HEADER, "2000 | 5 | 5\n"),
        (HEADER, "2000 | 5 | 5\n2001 | 6 | 5\n2002 | 7 | 1\n"),
        (HEADER + "2000 |", " 0 |"),
        (HEADER + "2000 | 0.", "3"),
        ("", "\n"),
        ('{"values": {"a": "1",', ' "b": "2", "c": "3",'),
        ("Entity |", " Sales of the year"),
    ],
)
def test_loops_are_found_and_one_copy_is_kept(start, block):
    text = start + block * 200
    assert text[: find_repetition_start(text)] == start + block


@pytest.mark.parametrize(
    "table",
    [
        HEADER + "".join(f"{year} | 0 | 0\n" for year in range(1800, 2300)),
        "Year" + "".join(f" | {year}" for year in range(100)) + "\nA" + " | 0.0" * 100 + "\n",
        HEADER + "".join(f"Q{quarter % 4 + 1} | 5 | 5\n" for quarter in range(24)),
        "x | y\n" + "1 | 1\n" * 12,
        '{"values": {' + "".join(f'"{year}": "0", ' for year in range(200)),
        HEADER + "2000 | 1000000000000000 | 0.000000000000001",
    ],
    ids=["flat series", "wide", "quarters", "equal points", "dict", "zeros"],
)
def test_legitimate_equal_values_are_not_a_loop(table):
    assert all(find_repetition_start(table[:end]) is None for end in range(0, len(table) + 1, 7))
