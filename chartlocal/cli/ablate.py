from pathlib import Path

import click

from chartlocal.cli.options import as_json, make_choice, make_output_option, truth
from chartlocal.cli.output import print_message, print_report
from chartlocal.files import format_json, write_text
from chartlocal.settings import Method


@click.command()
@click.argument(
    "runs", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@truth(required=True)
@click.option(
    "--method", type=make_choice(Method), help="The method to vary.  [default: each run's]"
)
@make_output_option("chartlocal-ablate", "For the JSON and the plots.")
@as_json
def ablate(
    runs: tuple[Path, ...], truth: Path, method: str | None, out: Path, as_json: bool
) -> None:
    """Score the stored samples of runs under other ensembling settings.

    With several runs, also show accuracy against temperature and time. No model is loaded.
    """
    from chartlocal.evaluate.ablate.formatting import format_ablation, plot_ablations
    from chartlocal.evaluate.ablate.runs import ablate_runs
    from chartlocal.report.figures import write_figures

    report = ablate_runs(runs, truth, method)
    write_text(out / "ablation.json", format_json(report))
    write_figures(out / "ablation.html", format_ablation(report), plot_ablations(report, out))
    print_report(report, as_json, format_ablation)
    print_message(f"see {out / 'ablation.html'}")
