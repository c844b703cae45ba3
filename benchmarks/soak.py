"""Work through random kills and restarts, and check that nothing was lost or doubled."""

import itertools
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from benchmarks import bundles, files
from benchmarks.killer import Killer
from benchmarks.rig import DATABASES, Installation, Rig, Server
from importer.uploads.upload import VERDICTS
from importer.worker.loop import MOST_LOSSES
from tests.support.processes import wait_until
from tests.support.receivers import Webhook, http_server

STAFF, LEAVERS = 3000, 500
PATIENCE_SECONDS = 300
# A round has about this many stretches of one kind of chunk. Each takes at most an equal share of the kills,
# or else the long imports would take nearly all of them, and reading and validating none.
STRETCHES = 26

# For each part of the sample bundle: the columns of its sheet to compare, and the query that gives the same.
_BUNDLE_TABLES = {
    "Companies": ([1], "SELECT name FROM sample_companies"),
    "Contacts": (
        [1, 3],
        "SELECT p.name, c.name FROM sample_contacts p JOIN sample_companies c ON c.id = company_id",
    ),
    "Tags": ([1], "SELECT name FROM sample_tags"),
    "Deals": (
        [1, 2, 3, 4],
        "SELECT title, c.name, p.name, t.name FROM sample_deals d "
        "JOIN sample_companies c ON c.id = d.company_id JOIN sample_contacts p ON p.id = contact_id "
        "LEFT JOIN sample_deal_tags ON deal_id = d.id LEFT JOIN sample_tags t ON t.id = tag_id",
    ),
    "Deal lines": ([0, 1], "SELECT title, item FROM sample_deal_lines JOIN sample_deals d ON d.id = deal_id"),
}

Table = dict[str, tuple[str, bool]]  # a member's name and whether it is active, by code


class Wrong(Exception):
    pass


class Rounds:
    """Each creates, upserts, syncs and deletes, and undoes it all. No index stops a record from doubling."""

    def __init__(self, install: Installation, server: Server, killer: Killer, kills: int) -> None:
        self._install, self._server, self._killer, self._kills = install, server, killer, kills
        self.checked, self.retried = 0, Counter[str]()
        self._deleting = False
        self.hit_deleting = Counter[str]()  # the kills in the upload that deletes, by kind of chunk

    def play(self, rows: int) -> None:
        codes, tenth = [f"m{number}" for number in range(rows + rows // 10)], rows // 10
        first: Table = dict.fromkeys(codes[:rows], ("first", True))
        second: Table = {code: ("second" if at % 2 else "first", True) for at, code in enumerate(codes)}
        third = second | {code: (second[code][0], False) for code in codes[:tenth]}
        steps: list[tuple[str, Table, dict[str, str], dict[str, int]]] = [
            ("create", first, {"mode": "create"}, {"created": rows}),
            ("upsert", second, {"mode": "upsert"}, {"created": tenth, "updated": rows // 2}),
            ("sync", third, {"mode": "upsert", "sync": "true"}, {"unchanged": rows, "retired": tenth}),
        ]
        before: Table = {}
        done = []
        for name, table, form, counts in steps:
            valid = [(code, member) for code, (member, is_active) in table.items() if is_active]
            listed, verdicts = _with_bad_rows(valid)
            counts |= verdicts | {"failed": verdicts["invalid"], "skipped": verdicts["duplicate"]}
            done.append((self._import("members", ["code", "name"], listed, name, form, counts), before))
            self._compare_members(name, before := table)
        self._delete_and_restore(before)
        for upload, table in reversed(done):
            self._undo(upload)
            self._compare_members("undo", table)
        # With no key, its chunks run side by side.
        counts = dict.fromkeys(("total", "valid", "created"), len(codes)) | {"failed": 0, "skipped": 0}
        upload = self._import("loose", ["code"], zip(codes), "create", {}, counts)
        self._compare("create", zip(codes), "SELECT code FROM loose")
        self._undo(upload)
        self._compare("undo", [], "SELECT code FROM loose")

    def _delete_and_restore(self, table: Table) -> None:
        """Delete a third of the members, by flags and by a sync, and check that undo gives back their ids."""
        whole = "SELECT id, code, name, active FROM members"
        stored, codes = list(map(tuple, self._killer.sql(whole))), list(table)
        flagged, lacking = set(codes[::6]), set(codes[1::6])
        rows = [(code, "D" if code in flagged else "") for code in codes if code not in lacking]
        form = {"mode": "upsert", "sync": "true", "remove_when": "action=D"}
        counts = dict.fromkeys(("total", "valid"), len(rows)) | {"failed": 0, "skipped": 0}
        counts |= {"removed": len(flagged), "retired": len(flagged | lacking)}
        self._deleting = True
        upload = self._import("deleting_members", ["code", "action"], rows, "delete", form, counts)
        gone = flagged | lacking
        self._compare("delete", [record for record in stored if record[1] not in gone], whole)
        self._undo(upload)
        self._compare("the undo of a delete", stored, whole)
        self._deleting = False

    def _import(
        self,
        resource: str,
        header: list[str],
        rows: Iterable[Any],
        doing: str,
        form: dict[str, str],
        counts: dict[str, int],
    ) -> int:
        file = files.write_csv(self._install.rig.folder / "soak.csv", header, rows)
        return self._import_file(resource, file, doing, form, counts)

    def _import_file(
        self, resource: str, file: Path, doing: str, form: dict[str, str], counts: dict[str, int]
    ) -> int:
        staged = self._until(upload := self._server.upload(resource, file, **form), "staged")
        if any(staged["counts"][name] != counts.get(name, 0) for name in ("total", *VERDICTS)):
            raise Wrong(f"Review of {doing} should count {counts}: {staged}")
        self._server.accept(upload)
        summary = self._until(upload, "processed", doing)
        if not counts.items() <= (summary["counts"] | summary["missing"]).items():
            raise Wrong(f"{doing} should count {counts}: {summary}")
        return upload

    def _undo(self, upload: int) -> None:
        self._server.move(upload, "undo")
        self._until(upload, "undone")
        counted = "deleted, restored, kept, created, updated + retired"
        (row,) = self._killer.sql(f"SELECT {counted} FROM importer_uploads WHERE id = {upload}")
        if row[:3] != (*row[3:], 0):
            raise Wrong(f"undo's {counted} are {row}")

    def _until(self, upload: int, status: str, doing: str = "") -> Any:
        killer, struck, deadline = self._killer, Counter[str](), time.monotonic() + PATIENCE_SECONDS
        within = 0.1 if status == "staged" else 0.6  # reading a file, or validating a block, is soon over
        while (summary := self._server.summary(upload))["status"] != status:
            spare = [kind for kind, count in struck.items() if count >= self._kills / STRETCHES]
            if summary["status"] == "failed":
                self._retry(upload, summary["message"], struck.total())
            elif time.monotonic() > deadline:
                raise Wrong(f"upload {upload} is still {summary['status']}: {summary['message']}")
            elif killer.made.total() >= self._kills:
                time.sleep(0.2)
            elif kind := killer.strike(doing, within=within, spare=spare):
                struck[kind] += 1
                self.hit_deleting[kind] += self._deleting
                deadline = time.monotonic() + PATIENCE_SECONDS
        return summary

    def _retry(self, upload: int, message: str, struck: int) -> None:
        """Kills may come too fast for a step to get anywhere. It then stops, as it should, for a person."""
        with_parts = f"SELECT id FROM importer_uploads WHERE {upload} IN (id, bundle_id)"
        failed = f"FROM importer_chunks WHERE upload_id IN ({with_parts}) AND state = 'failed'"
        chunks = self._killer.sql(f"SELECT kind, lost {failed}")
        if not chunks or not all(MOST_LOSSES <= lost <= struck for _, lost in chunks):
            raise Wrong(f"upload {upload} failed after {struck} kills, with {chunks}: {message}")
        self.retried.update(kind for kind, _ in chunks)
        self._server.move(upload, "retry")

    def _compare_members(self, doing: str, table: Table) -> None:
        wanted = [(code, *member) for code, member in table.items()]
        self._compare(doing, wanted, "SELECT code, name, active FROM members")

    def _compare(self, doing: str, wanted: Iterable[object], query: str) -> None:
        _compared(f"records after {doing}", list(wanted), list(map(tuple, self._killer.sql(query))))
        self.checked += 1


class BundleRounds(Rounds):
    """Each imports the sample bundle and its second week, and undoes both."""

    def play(self, rows: int) -> None:
        changed = len(range(0, rows // 10, 3)) + len(range(0, rows * 3 // 10, 3))
        weeks = [
            (bundles.customer_data(rows), "first week", {"created": rows}),
            (
                bundles.customer_data(rows, 2),
                "second week",
                {"updated": changed, "unchanged": rows - changed},
            ),
        ]
        before: bundles.Sheets = {name: [header] for name, (header, *_) in weeks[0][0].items()}
        done = []
        for sheets, doing, counts in weeks:
            file, _ = bundles.write_parts(self._install.rig.folder / "bundle", sheets)
            counts |= {"total": rows, "valid": rows, "failed": 0, "skipped": 0}
            done.append((self._import_file("crm", file, doing, {}, counts), before))
            self._compare_tables(doing, before := sheets)
        for upload, sheets in reversed(done):
            self._undo(upload)
            self._compare_tables("undo", sheets)

    def _compare_tables(self, doing: str, sheets: bundles.Sheets) -> None:
        """Compare each table with its sheet. A reference is compared by the name of its record."""
        names = {id: name for part, rows in sheets.items() if part != "Deal lines" for id, name, *_ in rows}
        for part, (columns, query) in _BUNDLE_TABLES.items():
            wanted = [tuple(names.get(row[at], row[at]) for at in columns) for row in sheets[part][1:]]
            self._compare(f"{doing}, in {part}", wanted, query)
        self._compare(doing, zip(names.keys() - {"Id"}), "SELECT source_id FROM importer_source_ids")


def _with_bad_rows(valid: list[tuple[str, str]]) -> tuple[list[tuple[str, str]], dict[str, int]]:
    """Add an invalid row and a repeated key after every 100 members. Return the rows and their counts.

    A repeat is twice as far down the file as its first row, so that most are in another block than that row.
    """
    rows = []
    for number, member in enumerate(valid, 1):
        rows.append(member)
        if number % 100 == 0:
            rows += [
                (f"bad{number}", "a name that is too long for its column"),
                (valid[number // 2][0], "repeat"),
            ]
    added = len(valid) // 100
    return rows, {"total": len(rows), "valid": len(valid), "invalid": added, "duplicate": added}


def in_rounds(
    install: Installation, database: Any, kills: int, seed: int, rows: int, *, bundle: bool
) -> Iterator[str]:
    if not bundle:
        install.environ["IMPORTER_RESOURCES"] = "benchmarks.soak_resources:resources"
    with install.served(0) as server, closing(Killer(install, seed, database)) as killer:
        rounds = (BundleRounds if bundle else Rounds)(install, server, killer, kills)
        try:
            while killer.made.total() < kills:
                rounds.play(rows)
        except Exception as error:
            raise Wrong(f"{error!r}\nThe workers' log ends:\n{killer.log.read_text()[-3000:]}") from error
        yield from _told(killer)
    if not bundle:
        deleting, restoring = rounds.hit_deleting["retire"], rounds.hit_deleting["reinstate"]
        yield f"{deleting} kills hit a worker that was deleting, and {restoring} one that was restoring"
    yield f"the table was compared {rounds.checked} times: 0 lost, 0 doubled, and every count was right"
    yield f"retried after {MOST_LOSSES} kills with no progress: {dict(rounds.retried) or 'none'}"


def a_feed(install: Installation, database: Any, kills: int, seed: int, week_count: int) -> Iterator[str]:
    """Each week, some leave and as many join."""
    (inbox := install.rig.folder / "inbox").mkdir()
    weeks = {f"{week}.csv": range(week * LEAVERS, week * LEAVERS + STAFF) for week in range(week_count)}
    for name, codes in weeks.items():
        files.write_csv(inbox / name, ["code"], zip(codes))
    webhook = Webhook()

    def slowly(request: object) -> None:
        time.sleep(0.5)  # so that some kills fall in a delivery
        webhook.answer(request)

    def column(query: str) -> list[object]:
        return [row[0] for row in killer.sql(query)]

    def is_done() -> bool:
        for message in column("SELECT message FROM importer_uploads WHERE status = 'failed'"):
            raise Wrong(f"an upload failed: {message}")
        ended = column("SELECT id FROM importer_uploads WHERE status = 'processed'")
        return len(ended) >= week_count and not column(
            "SELECT id FROM importer_deliveries WHERE state <> 'sent'"
        )

    with http_server(slowly) as url:
        install.environ |= {
            "IMPORTER_RESOURCES": "benchmarks.resources:with_a_feed",
            "IMPORTER_WEBHOOK_URL": url,
            "IMPORTER_LEASE_SECONDS": "3",  # a dead worker's feed and deliveries wait for all of it
        }
        with closing(Killer(install, seed, database)) as killer:
            while killer.made.total() < kills and not is_done():
                killer.strike(background_tasks=True)
            wait_until(is_done, "the feed", timeout=900, interval=0.5)
            gone = [str(code) for code in range((week_count - 1) * LEAVERS)]
            told = {
                body["data"].get("filename") for body in webhook.bodies if body["type"] == "upload.processed"
            }
            yield from _told(killer)
            yield _compared("files", weeks, column("SELECT filename FROM importer_uploads"))
            yield _compared("records", map(str, range(len(gone) + STAFF)), column("SELECT code FROM staff"))
            yield _compared("retirements", gone, column("SELECT code FROM staff WHERE NOT active"))
            retired = enumerate(column("SELECT retired FROM importer_uploads ORDER BY id"))
            yield _compared("counts of retirements", enumerate([0, *[LEAVERS] * (week_count - 1)]), retired)
            yield _compared("endings told", weeks, told)


def _told(killer: Killer) -> Iterator[str]:
    ((again,),) = killer.sql("SELECT sum(attempts - 1) FROM importer_chunks WHERE attempts > 0")
    yield f"{killer.made.total()} kills, by the work that they hit: {dict(killer.made)}"
    yield f"restarts: {dict(killer.restarts)}; {again} chunks were taken up again"


def _compared(what: str, wanted: Iterable[object], found: Iterable[object]) -> str:
    should, does = Counter(iter(wanted)), Counter(found)
    line = f"{should.total():,} {what}: {(should - does).total()} lost, {(does - should).total()} doubled"
    if should != does:
        raise Wrong(line)
    return line


@click.command(help=__doc__)
@click.option("--feed", is_flag=True, help="Fetch, sync and deliver, in place of rounds of uploads.")
@click.option("--bundle", is_flag=True, help="Use the sample bundle, of five related parts, in each round.")
@click.option("--database", "databases", multiple=True, type=click.Choice(DATABASES), default=DATABASES)
@click.option(
    "--rows", default=25_000, help="In each upload; a multiple of 10. Staging makes a block of 5,000."
)
@click.option("--weeks", default=40, help="How many files the feed finds.")
@click.option("--kills", default=150, help="In all. The databases share them, and run side by side.")
@click.option("--seed", default=1)
def main(
    feed: bool, bundle: bool, databases: tuple[str, ...], rows: int, weeks: int, kills: int, seed: int
) -> None:
    def soak(kind: str, seed: int) -> bool:
        share = -(-kills // len(databases))
        with Rig() as rig, rig.install(kind, samples=bundle, IMPORTER_SWEEP_SECONDS="0.5") as install:
            server = rig.server(kind)
            own = server if getattr(server, "can_restart", True) else None
            try:
                for line in (
                    a_feed(install, own, share, seed, weeks)
                    if feed
                    else in_rounds(install, own, share, seed, rows, bundle=bundle)
                ):
                    click.echo(f"{kind}: {line}")
            except Wrong as wrong:
                click.echo(f"{kind}: WRONG: {wrong}")
                return False
        return True

    with ThreadPoolExecutor() as pool:
        if not all(list(pool.map(soak, databases, itertools.count(seed)))):
            raise SystemExit(1)


if __name__ == "__main__":
    main()
