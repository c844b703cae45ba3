"""`make bench`, or `make bench ARGS="peer floor"` for some of it. Prints a Markdown table."""

import compileall

import click

from benchmarks import (
    baseline,
    bundles,
    history,
    near_duplicates,
    orders,
    pages,
    recovery,
    scale,
    speed,
    storage,
    workers,
)
from benchmarks.releases import ROOT
from benchmarks.rig import DATABASES, Rig

MEASURES = {
    "bulk": baseline.in_bulk,
    "model": baseline.through_a_model,
    "search": baseline.search,
    "staging": workers.staging,
    "importing": workers.importing,
    "storage": storage.own_tables,
    "million": scale.million,
    "self-referring": scale.self_referring,
    "peer": speed.against_the_peer,
    "peer-xlsx": speed.xlsx_against_the_peer,
    "peer-orm": speed.orm_against_the_peer,
    "cores": speed.cores,
    "floor": speed.floor,
    "api": speed.through_the_api,
    "growth": speed.growth,
    "orders": orders.orders,
    "bundle": bundles.bundle,
    "similar": near_duplicates.speed,
    "febrl": near_duplicates.accuracy,
    "history": history.answers,
    "history-cost": history.cost,
    "xlsx": scale.million_xlsx,
    "formats": scale.million_in_other_formats,
    "sync": scale.million_synced,
    "review": scale.review_pages,
    "browser": pages.small_file,
    "streams": pages.streams,
    "writes": pages.writes_beside_an_import,
    "resume": recovery.resume,
    "workers": workers.handler,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(MEASURES)))
@click.option("--database", "databases", multiple=True, type=click.Choice(DATABASES), default=DATABASES)
@click.option(
    "--scale",
    "share",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    help="The share of the large files' rows to use, such as 0.05 for a trial run.",
)
def main(names: tuple[str, ...], databases: tuple[str, ...], share: float) -> None:
    compileall.compile_dir(ROOT / "importer", quiet=1)  # as installing it would
    click.echo("| Measure | Result |\n|---|---|")
    with Rig(databases, share) as rig:
        for name in names or MEASURES:
            for measure, result in MEASURES[name](rig):
                click.echo(f"| {measure} | {result} |")


if __name__ == "__main__":
    main()
