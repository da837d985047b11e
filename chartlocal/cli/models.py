import sys
from pathlib import Path

import click

from chartlocal.cli.options import models_dir
from chartlocal.cli.output import escape_control_characters, print_message
from chartlocal.errors import ChartlocalError


@click.group()
def models() -> None:
    """List, download, transfer and verify weights."""


@models.command("list")
@models_dir
def list_models(models_dir: str | None) -> None:
    """Show each named model, its licence and its directory."""
    from chartlocal.models.registry import NAMED_MODELS
    from chartlocal.models.store import ModelStore

    store = ModelStore(models_dir)
    for name, entry in NAMED_MODELS.items():
        location = store.find(entry.hub_id) or "not installed"
        click.echo(f"{name} ({entry.hub_id})\n  licence: {entry.licence}\n  {location}")


@models.command("pull")
@click.argument("names", nargs=-1, required=True)
@models_dir
def pull_models(names: tuple[str, ...], models_dir: str | None) -> None:
    """Download models, by name or hub id, into the models directory."""
    from chartlocal.models.store import ModelStore, get_hub_model

    store = ModelStore(models_dir)
    for entry in map(get_hub_model, names):
        if directory := store.find_downloaded(entry.hub_id):
            print_message(f"{entry.hub_id} is already installed; its licence: {entry.licence}")
        click.echo(directory or store.pull(entry))


@models.command("export")
@click.argument("names", nargs=-1)
@click.option(
    "--out", "archive_path", default="models.tar", show_default=True, type=Path, help="The archive."
)
@models_dir
def export_archive(names: tuple[str, ...], archive_path: Path, models_dir: str | None) -> None:
    """Archive models, by default all installed ones, with SHA-256 checksums and licences."""
    from chartlocal.models.archive import export_models
    from chartlocal.models.store import ModelStore

    export_models(ModelStore(models_dir).find_with_dependencies(names), archive_path)
    click.echo(archive_path)


@models.command("import")
@click.argument("archive", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace an installed model whose files differ.")
@models_dir
def import_archive(archive: Path, overwrite: bool, models_dir: str | None) -> None:
    """Verify an archive and extract it into the models directory."""
    from chartlocal.models.archive import import_models
    from chartlocal.models.store import ModelStore, get_hub_model

    store = ModelStore(models_dir)
    for hub_id in import_models(archive, store.directory, overwrite):
        print_message(f"{hub_id}; its licence: {get_hub_model(hub_id).licence}")
        click.echo(store.directory / hub_id)


@models.command("verify")
@click.argument("names", metavar="[NAME|ARCHIVE]...", nargs=-1)
@models_dir
def verify_models(names: tuple[str, ...], models_dir: str | None) -> None:
    """Verify the SHA-256 checksums of archives or models, by default of all installed models."""
    from chartlocal.models.archive import read_archive
    from chartlocal.models.store import ModelStore

    archives = [name for name in names if Path(name).is_file()]
    for archive in archives:
        hub_ids = ", ".join(read_archive(Path(archive)))
        click.echo(escape_control_characters(f"{archive}: ok ({hub_ids})"))
    model_names = [name for name in names if name not in archives]
    if archives and not model_names:
        return
    has_failed = False
    for model in ModelStore(models_dir).find_with_dependencies(model_names):
        mismatches = _find_mismatches(model.directory)
        if mismatches is None:
            # Only pulled and imported models have checksums, so this fails only for a named one.
            has_failed |= bool(names)
            result = "not checked, as it has no checksums"
        else:
            has_failed |= bool(mismatches)
            result = "; ".join(mismatches) or "ok"
        click.echo(escape_control_characters(f"{model.hub_id}: {result}"))
    sys.exit(1 if has_failed else 0)


def _find_mismatches(directory: Path) -> list[str] | None:
    """Return the checksum errors in `directory`, or None if it has no stored checksums."""
    from chartlocal.models import checksums

    try:
        expected = checksums.read_checksums(directory)
    except ChartlocalError as error:
        return [str(error)]
    if expected is None:
        return None
    return checksums.find_checksum_mismatches(checksums.compute_checksums(directory), expected)
