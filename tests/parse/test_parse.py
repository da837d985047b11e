import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartlocal import NotATable, Sample, Table
from chartlocal.parse import parse_reply

CLEAN_CSV = "Year,Men,Women\n2019,1200,3.5\n2020,,4\n"


def parse_text(text, finish="stop"):
    return parse_reply(Sample(text, finish))


@pytest.mark.parametrize(
    "reply",
    [
        CLEAN_CSV,
        "Sure, here:\n```tsv\nYear\tMen\tWomen\n2019\t1,200\t3.5\n2020\tnan\t4\n```\nDone, 1, 2",
        "```\nnotes\n```\n```tsv\nYear\tMen\tWomen\n2019\t1200\t3.5\n2020\t\t4",
        "<think>a | 1\nb | 2</think>" + CLEAN_CSV,
        "TITLE |  <0x0A> Year | Men | Women <0x0A> 2019 | 1 200 | 3.5 <0x0A> 2020 | - | 4",
        "Year | Men | Women\n2019 | 1,200 | 3.5\n2020 | | 4",
        "Data:\n\n| Year | **Men** | Women |\n|:--|--:|---|\n| 2019 | 1200 | 3.5 |\n| 2020 | | 4 |",
        '\ufeffYear,Men,Women\r\n2019,"1,200",3.5\r\n\r\n2020,,4\r\n',
        "Year;Men;Women\n2019;1.200;3,5\n2020;;4\n",
        "Pay by sex,,\n,,\n" + CLEAN_CSV + ",,\nSource: us,,\n",
        ",,,,\n,Year,Men,Women,\n,2019,1200,3.5,\n,2020,,4,\n",
        "Sure, here it is.\n" + CLEAN_CSV + "Note that, as ever, these are estimates.",
        "Details,Values,\n" + CLEAN_CSV,
        '"Year" | "Men" | "Women"\n"2019" | "1200" | "3.5"\n"2020" | "" | "4"',
        "Year,Men,Women\n2019,about 1200,3.5\n2020,#DIV/0!,4",
        "Here is the table, as CSV:\n" + CLEAN_CSV,
        '<Number> {"title": "None", "x_title": "Year", "values": {"Men": {"2019": "1,200"}, '
        '"Women": {"2019": 3.5, "2020": "4"}}}.',
        "```python\n{'x_title': 'Year', 'data': {'Men': {2019: 1200, 2020: None}, "
        "'Women': {2019: 3.5, 2020: 4}}}\n```",
    ],
)
def test_all_reply_formats_parse_to_the_same_table(reply):
    assert parse_text(reply).to_csv() == CLEAN_CSV


def test_ragged_rows_are_fitted_to_the_modal_width():
    table = parse_text("k | a | b\nx | 1 | 2 | 9\ny | 3\nz | 5 | 6")
    assert table.values == ((1, 2), (3, None), (5, 6))


def test_a_header_without_its_corner_is_not_shifted():
    assert parse_text("a\tb\nx\t1\t2\ny\t3\t4").to_csv() == ",a,b\nx,1,2\ny,3,4\n"
    assert parse_text("TITLE | \n | a | b\nx | 1 | 2").to_csv() == ",a,b\nx,1,2\n"


def test_first_row_is_kept_without_a_header():
    assert parse_text("Ash | 30%\nElm | 70%").to_csv() == ",Value\nAsh,30\nElm,70\n"
    assert parse_text("Tree | 2019\nElm | 70").columns == ("2019",)
    assert parse_text("Town | 5G\nElm | 70").columns == ("5G",)


def test_label_column_need_not_be_first():
    assert parse_text("a,b,k\n1.5,2,x\n3,4,y").to_csv() == "k,a,b\nx,1.5,2\ny,3,4\n"


@pytest.mark.parametrize("cell", ["#DIV/0!", "inf", "unknown"])
def test_non_numeric_first_value_does_not_replace_the_header(cell):
    assert parse_text(f"Year,v\n2019,{cell}\n2020,4").to_csv() == "Year,v\n2019,\n2020,4\n"


def test_unit_line_sets_units_and_is_not_a_row():
    table = parse_text("k,a,b\n,(kg),%\nx,1,2")
    assert (table.rows, table.units) == (("x",), ("kg", "%"))
    assert parse_text("k,a\nx,n/a\ny,2").rows == ("x", "y")


def test_title_row_and_a_column_named_title():
    assert parse_text("TITLE | Caf<0xC3><0xA9>s <0x0A> k | v <0x0A> a | 1").title == "Cafés"
    assert parse_text("Title,Gross\nJaws,470\nAlien,105").rows == ("Jaws", "Alien")


def test_dict_keeps_captions_units_and_repeated_keys():
    table = parse_text(
        '{"title": "Sales", "source": ["Acme", "2021"], "x_title": "Quarter", "y_title": "Share", '
        '"values": {"Q1": "6.1%", "Q2": "7%", "Q1": "8%"}}'
    )
    assert (table.title, table.source) == ("Sales", "Acme 2021")
    assert (table.x_axis, table.y_axis, table.units) == ("Quarter", "Share", ("%",))
    assert table.to_csv() == "Quarter,Share\nQ1,6.1\nQ2,7\nQ1,8\n"


@pytest.mark.parametrize(
    "reply",
    ["k | v\na | 1\nb | 12", '{"values": {"a": "1", "b": "12', '{"values": {"a": 1, "b": 12'],
)
def test_truncated_number_is_dropped(reply):
    assert parse_text(reply, "length").values == ((1,),)


def test_repetition_loop_keeps_one_copy():
    assert parse_text("k | v\na | 1\n" + "b | 2\n" * 40 + "b |", "loop").rows == ("a", "b")


@pytest.mark.parametrize("finish", ["stop", "length", "loop"])
@pytest.mark.parametrize("start", ["<think>", "<think>x</think><think>", "[THINK]", "<thinking>"])
def test_unfinished_reasoning_is_rejected(start, finish):
    with pytest.raises(NotATable, match="during its reasoning"):
        parse_text(f"{start}\n{CLEAN_CSV}Wait, let me check", finish)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n",
        "I can't, sorry.",
        "a | b\nc | d",
        "{}",
        '[\n{"year": 2019, "v": 1},\n{"year": 2020, "v": 2}]',
        "```",
        '{"a":' * 99,
    ],
)
def test_replies_without_a_table_are_rejected(reply):
    with pytest.raises(NotATable):
        parse_text(reply)


def test_labels_are_escaped_for_spreadsheets_and_terminals():
    table = parse_text("k | =cmd()\n@SUM(A1) | 1\n-5 | 2\n+x\x1b[2J | 3")
    assert table.to_csv() == "k,'=cmd()\n'@SUM(A1),1\n-5,2\n'+x [2J,3\n"
    assert parse_text(table.to_csv()) == table


TOKENS = [*"|\t,;\n\n \"'{}[]()±:-.%\\019ae", "```", "<0x0A>", "TITLE", "title:", "values", "2019"]


@given(st.lists(st.sampled_from(TOKENS), max_size=30).map("".join) | st.text(), st.booleans())
def test_arbitrary_text_raises_only_not_a_table(reply, is_truncated):
    with contextlib.suppress(NotATable):
        assert isinstance(parse_text(reply, "loop" if is_truncated else "stop"), Table)
