"""Format Markdown tables with aligned columns, for the terminal and for reports."""

from collections.abc import Iterable, Mapping, Sequence

from chartlocal.datamodel.table import format_markdown_row

TableEntry = str | int | float | None


def format_table(header: Sequence[str], rows: Iterable[Sequence[TableEntry]]) -> str:
    lines = [[_format_entry(entry) for entry in line] for line in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    padded = (
        [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True)]
        for first, *rest in lines
    )
    return "".join(map(format_markdown_row, padded))


def _format_entry(entry: TableEntry) -> str:
    if entry is None:
        return "-"
    return f"{entry:.2f}" if isinstance(entry, float) else str(entry).replace("|", "\\|")


def format_interval(interval: Sequence[float] | None) -> str | None:
    return f"{interval[0]:.2f} to {interval[1]:.2f}" if interval else None


def format_difference(difference: Mapping[str, float] | None) -> str | None:
    return "{mean:+.2f} ({low:+.2f} to {high:+.2f})".format_map(difference) if difference else None
