"""What imports and undo should do to orders and their lines, as dicts. It shares no code with the product.

An order has `customer`, and a line `quantity`. Each has the custom field `tag`, and the host's key `theirs`.
A sync sets a line's `gone`.
"""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field

REFUSED = 13
BLANK = dict.fromkeys(["customer", "quantity", "tag", "theirs", "gone"])
OF_ORDER, OF_LINE = {"order.customer": "customer", "order.tag": "tag"}, {"quantity": "quantity", "tag": "tag"}


@dataclass
class Import:
    tenant: str
    mode: str
    rows: list
    sync: bool
    plans: list = field(default_factory=list)
    seen: dict = field(default_factory=dict)  # the records as Review saw them
    written: list = field(
        default_factory=list
    )  # key, the record as written, its old values or None if it is new


def said(row, names):
    return {name: row[column] for column, name in names.items() if row[column] is not None}


def changes(values, record):
    return {name: value for name, value in values.items() if record[name] != value}


class PlainOrders:
    """`records` is by (tenant, number) for an order, and (tenant, number, sku) for a line."""

    def __init__(self):
        self.records = {}

    def review(self, tenant, mode, rows, sync):
        done, claimed = Import(tenant, mode, rows, sync, seen=deepcopy(self.records)), set()
        for row in rows:
            order, key = (tenant, row["order"]), (tenant, row["order"], row["sku"])
            family = [each for each in rows if each["order"] == row["order"]]
            versions = {name: {each[name] for each in family} - {None} for name in OF_ORDER}
            if (
                any(each["quantity"] == "bad" for each in family)
                or any(len(each) > 1 for each in versions.values())
                or (order not in self.records and not versions["order.customer"])
            ):
                done.plans.append("invalid")
            elif key in claimed or (mode == "create" and key in self.records):
                done.plans.append("duplicate")
            else:
                done.plans.append("valid")
            claimed.add(key)
        return done

    def accept(self, done):
        """The host may have edited records since Review, but has made and deleted none."""
        outcomes = Counter({"failed": done.plans.count("invalid"), "skipped": done.plans.count("duplicate")})
        refused = set()
        for number in dict.fromkeys(row["order"] for row in done.rows):
            family = [
                (row, plan) for row, plan in zip(done.rows, done.plans, strict=True) if row["order"] == number
            ]
            is_valid = any(plan == "valid" for _, plan in family)
            of_order = self._import(done, (done.tenant, number), family) if is_valid else Counter()
            outcomes += of_order
            if of_order["failed"] or not is_valid:
                refused.add(number)
        if done.sync:
            self._retire(done, refused)
        return +outcomes

    def _retire(self, done, refused):
        in_file = {(done.tenant, row["order"], row["sku"]) for row in done.rows}
        for key, seen in done.seen.items():
            is_missing = len(key) == 3 and key[0] == done.tenant and key not in in_file and not seen["gone"]
            if is_missing and key[1] not in refused and self.records[key] == seen:
                self.records[key]["gone"] = 1
                done.written.append((key, dict(self.records[key]), {"gone": None}))

    def _import(self, done, order, family):
        rows = [row for row, plan in family if plan == "valid"]
        is_new, of_order = order not in self.records, {}
        for row in [row for row, _ in family] if is_new else rows if done.mode != "create" else ():
            of_order |= said(row, OF_ORDER) if is_new else changes(said(row, OF_ORDER), done.seen[order])
        for_order = of_order if is_new else self._still_due(done, order, of_order)
        writes, failed, idle = [], 0, 0
        for row in rows:
            key, values = (*order, row["sku"]), said(row, OF_LINE)
            shown = key in done.seen and changes(values, done.seen[key])
            moves_order = (
                not is_new and done.mode != "create" and changes(said(row, OF_ORDER), done.seen[order])
            )
            due = values if shown is False else self._still_due(done, key, shown)
            if (
                due is None
                or (shown == {} and changes(values, self.records[key]))
                or (moves_order and for_order is None)
            ):
                failed += 1
            elif shown is False or due or (moves_order and for_order):
                writes.append((key, due))
            else:
                idle += 1
        if failed or for_order is None or any(due.get("quantity") == REFUSED for _, due in writes):
            return Counter(failed=failed + len(writes), unchanged=idle)
        outcomes = Counter("updated" if key in self.records else "created" for key, _ in writes)
        for key, due in [*[(order, for_order)] * bool(writes and for_order), *writes]:
            old = {name: self.records[key][name] for name in due} if key in self.records else None
            self.records[key] = self.records.get(key, BLANK) | due
            done.written.append((key, dict(self.records[key]), old))
        return outcomes + Counter(unchanged=idle)

    def _still_due(self, done, key, shown):
        """None if somebody has put a third value in one of these fields."""
        due = changes(shown, self.records[key])
        return None if any(self.records[key][name] != done.seen[key][name] for name in due) else due

    def undo(self, done):
        """Take back each order whole or not at all. What is kept stays in `written`, for another undo."""
        for order in {key[:2] for key, _, _ in done.written}:
            writes = [write for write in done.written if write[0][:2] == order]
            created = {key for key, _, old in writes if old is None}
            has_other_lines = order in created and any(
                key[:2] == order and key not in created for key in self.records
            )
            if has_other_lines or not all(self._is_as_written(*write) for write in writes):
                continue
            for key, _, old in writes:
                if old is None:
                    del self.records[key]
                else:
                    self.records[key].update(old)
            done.written = [write for write in done.written if write[0][:2] != order]

    def _is_as_written(self, key, written, old):
        return all(self.records[key][name] == written[name] for name in (written if old is None else old))
