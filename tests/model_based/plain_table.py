"""What imports and undo should do to a table, as a list of dicts. It shares no code with the product."""

from collections import Counter
from dataclasses import dataclass, field

REFUSED_STOCK = 13


@dataclass
class Import:
    """`plans` are Review's, one for each row: what it would do, and the old values that it changes."""

    tenant: str
    mode: str
    rows: list
    plans: list
    created: list = field(default_factory=list)  # copies of the records, as they were written
    updated: list = field(default_factory=list)  # those, each with its old values
    sync: bool = False
    missing: list = field(
        default_factory=list
    )  # copies of the records that the file lacks, as Review saw them
    restores: bool = False  # a row brings its retired record back
    flagged: list = field(default_factory=list)  # copies of the records that rows remove
    deleted: list = field(default_factory=list)

    @property
    def verdicts(self):
        kinds = {"invalid": "invalid", "exists": "duplicate"}
        return Counter(kinds.get(plan, "valid") for plan, _ in self.plans)


class PlainTable:
    """A record's `serial` stands for a generated id. `children` holds the serials that are referred to."""

    def __init__(self, key, has_id, hides_retired=False, deletes=False, within=None):
        self.deletes, self.within = deletes, within
        self.key, self.has_id, self.hides_retired = key, has_id, hides_retired
        self.records, self.children, self.serials = [], set(), 0
        self.has_check = True  # Review sees a CHECK refuse a stock, but not a trigger

    def add(self, **values):
        self.serials += 1
        blank = dict.fromkeys(["size", "name", "stock", "note"]) | {"state": "live"}
        self.records.append(blank | values | {"serial": self.serials})
        return self.records[-1]

    def remove(self, record):
        self.records.remove(record)
        self.children.discard(record["serial"])

    def with_key(self, tenant, row):
        return [
            record
            for record in self.records
            if record["tenant"] == tenant and all(record[name] == row[name] for name in self.key)
        ]

    def _is_hidden(self, record):
        return self.hides_retired and record["state"] == "gone"

    def _is_live(self, record):
        return self.deletes or record["state"] == "live"

    def _is_referred(self, record):
        return self.deletes and record["serial"] in self.children

    def review(self, tenant, mode, rows, sync=False, marks=None):
        """`marks` has a word for each row if the upload has rules: "skip" is filtered out, "drop" flagged."""
        restores = not self.deletes and mode != "create" and bool(sync or marks)
        done, marks = Import(tenant, mode, rows, [], sync=sync, restores=restores), marks or [""] * len(rows)
        plain = [row for row, mark in zip(rows, marks, strict=True) if not mark]
        plans = iter(self._plans(done, plain))
        for row, mark in zip(rows, marks, strict=True):
            done.plans.append(
                (self._flag(done, row, plain) if mark == "drop" else mark, {}) if mark else next(plans)
            )
        counted = [row for row, mark in zip(rows, marks, strict=True) if mark != "skip"]
        named = [record for row in counted for record in self.with_key(tenant, row)]
        groups = {row[self.within] for row in rows} - {None} if self.within else None
        done.missing = [
            dict(each)
            for each in self.records
            if sync and each["tenant"] == tenant and each not in named
            if self._is_live(each) and not self._is_referred(each)
            if groups is None or each[self.within] in groups
        ]
        return done

    def _flag(self, done, row, plain):
        """Give the plan of a flagged row."""
        found = [each for each in self.with_key(done.tenant, row) if self._is_live(each)]
        if done.mode == "create" or len(found) > 1 or any(map(self._is_referred, found)):
            return "invalid"
        if not found:
            return "skip"
        if any(all(other[name] == row[name] for name in self.key) for other in plain):
            return "invalid"
        if found[0] in done.flagged:
            return "exists"
        done.flagged.append(dict(found[0]))
        return "remove"

    def _plans(self, done, rows):
        seen, mode = [], done.mode
        for row in rows:
            found, key = self.with_key(done.tenant, row), [row[name] for name in self.key]
            is_hidden = not done.restores and any(map(self._is_hidden, found))
            is_unmatched = mode != "create" and (len(found) > 1 or (mode == "update" and not found))
            is_refused = row.get("stock") == REFUSED_STOCK and not (found and mode == "create")
            if is_hidden or is_unmatched or (self.has_check and is_refused):
                yield "invalid", {}
                continue
            if key in seen or (found and mode == "create"):
                yield "exists", {}
            elif found:
                old = {name: found[0][name] for name in _differing(_wanted(row, done.restores), found[0])}
                yield "update" if old else "unchanged", old
            else:
                yield "create", {}
            seen.append(key)

    def retire(self, done):
        """Only those that are just as Review saw them. Give how many were flagged, and how many missing."""
        return [sum(self._retire(done, seen) for seen in listed) for listed in (done.flagged, done.missing)]

    def _retire(self, done, seen):
        record = self._still(seen, seen.keys() - {"serial"})
        if not record or self._is_referred(record):
            return False
        if self.deletes:
            self.remove(record)
            done.deleted.append(record)
        else:
            record["state"] = "gone"
            done.updated.append((dict(record), {"state": "live"}))
        return True

    def accept(self, done):
        """Write the rows, except those that remove their record."""
        planned = zip(done.rows, done.plans, strict=True)
        return Counter(self._write(done, row, *plan) for row, plan in planned if plan[0] != "remove")

    def _write(self, done, row, plan, old):
        found = self.with_key(done.tenant, row)
        if plan in ("invalid", "exists", "skip"):
            return "failed" if plan == "invalid" else "skipped"
        if plan == "create":
            if found:
                return "skipped" if done.mode == "create" else "failed"
            if row.get("stock") == REFUSED_STOCK:
                return "failed"
            done.created.append(dict(self.add(tenant=done.tenant, **row)))
            return "created"
        if len(found) != 1:
            return "failed"
        (record,), row = found, _wanted(row, done.restores)
        due = [name for name in _differing(row, record) if plan == "unchanged" or name in old]
        if not due:
            return "unchanged"
        if plan == "unchanged" or any(record[name] != old[name] for name in due):
            return "failed"
        if ("stock" in due and row["stock"] == REFUSED_STOCK) or self._is_hidden(record | row):
            return "failed"
        record.update({name: row[name] for name in due})
        done.updated.append((dict(record), {name: old[name] for name in due}))
        return "updated"

    def undo(self, done):
        counts = Counter()
        for written, old in done.updated:
            record = self._still(written, [*old, *self.key])
            if record and self._is_hidden(record) and not self._is_hidden(written):
                record = None  # the host has softly deleted it since
            counts["restored" if record else "kept"] += 1
            if record:
                record.update(old)
        for written in done.created:
            record = self._still(written, written.keys() - {"serial"})
            goes = record and record["serial"] not in self.children
            counts["deleted" if goes else "kept"] += 1
            if goes:
                self.remove(record)
        for record in done.deleted:
            is_taken = self.with_key(record["tenant"], record)
            counts["kept" if is_taken else "restored"] += 1
            if not is_taken:
                self.records.append(record)
        return counts

    def _still(self, written, names):
        """The one record that was written, if these values are as they were left."""
        found = self.with_key(written["tenant"], written)
        if self.has_id:
            found = [record for record in found if record["serial"] == written["serial"]]
        is_ours = len(found) == 1 and all(found[0][name] == written[name] for name in names)
        return found[0] if is_ours else None


def _differing(row, record):
    """A blank cell says nothing."""
    return [name for name, value in row.items() if value is not None and value != record[name]]


def _wanted(row, restores):
    return row | {"state": "live"} if restores else row
