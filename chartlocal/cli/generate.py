import itertools
from pathlib import Path
from random import Random

import click

from chartlocal.cli.options import make_list_option
from chartlocal.cli.output import print_message
from chartlocal.errors import UsageError
from chartlocal.generate.capabilities import FEATURES, LIBRARIES, PAPER_TYPES, TYPES


@click.command()
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A new directory.",
)
@click.option("--count", default=100, show_default=True, type=click.IntRange(1), help="Charts.")
@click.option("--seed", default=0, show_default=True, help="The seed of all random choices.")
@click.option(
    "--data",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV file from the World Bank.  [default: synthetic series]",
)
@make_list_option(
    "--libraries", "libraries", "[default: all that can draw here]", choices=LIBRARIES
)
@make_list_option("--types", "types", "[default: the first four]", choices=TYPES)
@make_list_option("--features", "features", "Every chart gets these.", choices=[*FEATURES])
@click.option("--varied", is_flag=True, help="All types, and features at random.")
def generate(
    out: Path,
    count: int,
    seed: int,
    data: Path | None,
    libraries: list[str],
    types: list[str],
    features: list[str],
    varied: bool,
) -> None:
    """Draw charts with their true tables, in the layout of WB-ChartExtract."""
    from chartlocal.generate.benchmark import select_libraries, write_benchmark
    from chartlocal.generate.datasets import generate_synthetic_datasets, sample_world_bank_datasets
    from chartlocal.generate.plan import plan_charts

    rng = Random(seed)
    plan_iterator = plan_charts(
        sample_world_bank_datasets(data, rng) if data else generate_synthetic_datasets(rng),
        types or (TYPES if varied else PAPER_TYPES),
        select_libraries(libraries),
        required_features={*features},
        optional_features={*FEATURES} if varied else set(),
        rng=rng,
    )
    plans = [*itertools.islice(plan_iterator, count)]
    if len(plans) < count:
        raise UsageError(f"{data} has usable series for only {len(plans)} charts; lower --count")
    write_benchmark(plans, out, seed)
    print_message(f"{count} charts are in {out}")
