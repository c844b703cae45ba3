"""What a bundle of three related parts should do, in plain dictionaries."""

from collections import Counter
from dataclasses import dataclass, field

PARTS = {"companies": None, "contacts": "companies", "deals": "contacts"}  # and the part that each refers to
INVALID, REFUSED = "bad", 13  # sizes that Review, and that the database, will not take


@dataclass(eq=False)
class Record:
    part: str
    tenant: str
    values: dict  # name, size, and `parent`, which is a Record or None


@dataclass
class Import:
    origin: tuple  # the tenant and the source
    sheets: dict  # each part's rows: id, name, size and parent
    verdicts: dict = field(default_factory=dict)  # each part's, row by row
    written: list = field(default_factory=list)  # a record, what was written, and what it had before


class PlainBundle:
    def __init__(self):
        self.records, self._links = [], {}

    def _linked(self, job, part, source_id):
        record = self._links.get((*job.origin, part, source_id))
        return record if record in self.records else None

    def review(self, job, left_out=()):
        """Judge each row, and count the verdicts. `left_out` has pairs of a part and a row's position."""
        for part, rows in job.sheets.items():
            verdicts = job.verdicts[part] = []
            for position, row in enumerate(rows):
                earlier = [other["id"] for other, is_ in zip(rows, verdicts, strict=False) if is_ == "valid"]
                if (part, position) in left_out:
                    verdicts.append("left_out")
                elif row["size"] == INVALID or not self._finds_parent(job, PARTS[part], row["parent"]):
                    verdicts.append("invalid")
                else:
                    verdicts.append("duplicate" if row["id"] in earlier else "valid")
        return {part: Counter(verdicts) for part, verdicts in job.verdicts.items()}

    def _finds_parent(self, job, part, source_id):
        if source_id is None:
            return True
        judged = zip(job.sheets.get(part, ()), job.verdicts.get(part, ()), strict=True)
        named = [verdict for row, verdict in judged if row["id"] == source_id]
        return "valid" in named if named else bool(self._linked(job, part, source_id))

    def accept(self, job):
        outcomes, failed = {part: Counter() for part in job.sheets}, set()
        for part, rows in job.sheets.items():
            for row, verdict in zip(rows, job.verdicts[part], strict=True):
                if verdict != "valid":
                    outcomes[part]["failed" if verdict == "invalid" else "skipped"] += 1
                elif row["size"] == REFUSED or (PARTS[part], row["parent"]) in failed:
                    failed.add((part, row["id"]))
                    outcomes[part]["failed"] += 1
                else:
                    outcomes[part][self._write(job, part, row)] += 1
        return outcomes

    def _write(self, job, part, row):
        parent = self._linked(job, PARTS[part], row["parent"])
        values = {"name": row["name"], "size": row["size"], "parent": parent}
        if (record := self._linked(job, part, row["id"])) is None:
            self.records.append(record := Record(part, job.origin[0], dict(values)))
            self._links[(*job.origin, part, row["id"])] = record
            job.written.append((record, values, None))
            return "created"
        # In an update, a blank cell keeps the stored value.
        changed = {name: value for name, value in values.items() if value not in (None, record.values[name])}
        if changed:
            job.written.append((record, changed, {name: record.values[name] for name in changed}))
            record.values |= changed
        return "updated" if changed else "unchanged"

    def is_referred_to(self, record):
        return any(other.values["parent"] is record for other in self.records)

    def undo(self, job):
        for record, written, before in reversed(job.written):
            if record not in self.records or not written.items() <= record.values.items():
                continue
            if before:
                record.values |= before
            elif not self.is_referred_to(record):
                self.records.remove(record)
