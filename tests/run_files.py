"""Reading the files of a run directory without chartlocal."""

import csv
import json
from pathlib import Path


def read_first_column(name, run="out"):
    _, *rows = csv.reader(Path(run, "tables", f"{name}.csv").read_text().splitlines())
    return {label: float(value) for label, value, *_ in rows}


def read_summary(run="out"):
    with open(f"{run}/summary.csv", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def read_chart_record(name, run="out"):
    return json.loads(Path(run, "charts", f"{name}.json").read_text())


def read_manifest(run="out"):
    return json.loads(Path(run, "run.json").read_text())


def read_table_files(run="out"):
    return {path.name: path.read_bytes() for path in Path(run, "tables").glob("*.csv")}
