"""The export formats and their file extensions."""

from dataclasses import dataclass
from pathlib import Path

from chartlocal.errors import UsageError


@dataclass(frozen=True)
class ExportFormat:
    suffixes: tuple[str, ...]
    function_name: str
    """For `pkgutil.resolve_name`, so that only the chosen format's library is imported."""
    is_text: bool = True


FORMATS = {
    "csv": ExportFormat((".csv", ".txt"), "chartlocal.export.text:generate_csv"),
    "tsv": ExportFormat((".tsv", ".txt"), "chartlocal.export.text:generate_tsv"),
    "markdown": ExportFormat(
        (".md", ".markdown", ".txt"), "chartlocal.export.text:generate_markdown"
    ),
    "onechart": ExportFormat((".json", ".txt"), "chartlocal.export.text:generate_onechart"),
    "parquet": ExportFormat((".parquet", ".pq"), "chartlocal.export.parquet:write_parquet", False),
    "xlsx": ExportFormat((".xlsx",), "chartlocal.export.excel:write_workbook", False),
}


def choose_format(name: str | None, output_path: Path | None) -> str:
    """Return the format `name`, or that of `output_path`'s extension. Refuse a mismatch."""
    suffix = output_path.suffix.lower() if output_path else ""
    if not suffix:
        return name or "csv"
    matches = [key for key, export_format in FORMATS.items() if suffix in export_format.suffixes]
    if name and name not in matches:
        expected = " or ".join(FORMATS[name].suffixes)
        raise UsageError(f"--format {name} needs the extension {expected}, but --out has {suffix}")
    if not matches:
        supported = ", ".join(export_format.suffixes[0] for export_format in FORMATS.values())
        raise UsageError(f"no export format has the extension {suffix}; use one of {supported}")
    return name or matches[0]
