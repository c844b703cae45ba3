"""`make bench`, or `make bench ARGS="peer floor"` for some of it. Prints a Markdown table."""

import compileall

import click

from benchmarks import orders, pages, recovery, scale, speed, workers
from benchmarks.rig import DATABASES, ROOT, Rig

MEASURES = {
    "peer": speed.against_the_peer,
    "peer-xlsx": speed.xlsx_against_the_peer,
    "peer-orm": speed.orm_against_the_peer,
    "cores": speed.cores,
    "floor": speed.floor,
    "upsert": speed.upsert,
    "api": speed.through_the_api,
    "growth": speed.growth,
    "orders": orders.orders,
    "million": scale.million,
    "xlsx": scale.million_xlsx,
    "formats": scale.million_in_other_formats,
    "sync": scale.million_synced,
    "review": scale.review_pages,
    "browser": pages.small_file,
    "streams": pages.streams,
    "writes": pages.writes_beside_an_import,
    "resume": recovery.resume,
    "scaling": workers.large_file,
    "workers": workers.handler,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(MEASURES)))
@click.option("--database", "databases", multiple=True, type=click.Choice(DATABASES), default=DATABASES)
def main(names: tuple[str, ...], databases: tuple[str, ...]) -> None:
    compileall.compile_dir(ROOT / "importer", quiet=1)  # as installing it would
    click.echo("| Measure | Result |\n|---|---|")
    with Rig(databases) as rig:
        for name in names or MEASURES:
            for measure, result in MEASURES[name](rig):
                click.echo(f"| {measure} | {result} |")


if __name__ == "__main__":
    main()
