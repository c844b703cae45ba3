"""Keep the names that a file's rows give and want in a temporary database, so that memory stays flat.

SQLite holds a small database in memory, and moves a large one to this worker's disk. Sorting there brings
equal names and equal keys together, which turns them into the numbers of a `NameGraph`.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from importer.db.row_types import References
from importer.lookups.name_graph import GIVES, WANTS_PARENT, WANTS_RECORD, WANTS_ROW, Fault, NameGraph
from importer.lookups.queries import NamingRow

# `row` is a row's number in the graph, and `number` is its number in the file.
# The columns have types because SQLite cannot use the key of an untyped column in a join with `rows`.
_TABLES = """
    CREATE TABLE rows (row INTEGER PRIMARY KEY, number INT, key TEXT, was_blocked INT);
    CREATE TABLE gives (row INT, place INT, field TEXT, name TEXT);
    CREATE TABLE wants (
        row INT, place INT, field TEXT, name TEXT, text TEXT, kind INT, PRIMARY KEY (row, place)
    ) WITHOUT ROWID;
    CREATE TABLE new_parents (
        row INT, place INT, field TEXT, name TEXT, text TEXT, PRIMARY KEY (row, place)
    ) WITHOUT ROWID;
    CREATE TABLE faults (found INTEGER PRIMARY KEY, row INT, place INT, matches INT, is_reason INT);
    CREATE TABLE reasons (row INTEGER PRIMARY KEY, place INT, matches INT);
"""


class NewParent(NamedTuple):
    """A name that a row of a tree wants, and that its lookup is to create."""

    field: str
    folded: str
    text: str


class Reason(NamedTuple):
    """The wanted name for which a row is blocked."""

    field: str
    text: str
    matches: int  # as in `Fault`


class Finding(NamedTuple):
    """What the file's other rows mean for one row."""

    number: int
    was_blocked: bool
    reason: Reason | None
    new_parents: list[NewParent]


class NameStore:
    """The keys and names of one file's rows, and the faults that are found among them."""

    def __init__(self, tree_lookups: Collection[str]) -> None:
        self._tree_lookups = tree_lookups
        self._row_count = 0
        self._file = sqlite3.connect("")
        self._file.executescript(_TABLES)

    def close(self) -> None:
        self._file.close()

    def add(self, batch: Sequence[NamingRow]) -> None:
        """Add the next rows. The row that wins a key must come before the rows that repeat it."""
        rows, gives, wants = [], [], []
        for row, (number, key, plan, left_out, blocked, dependencies) in enumerate(batch, self._row_count):
            given, wanted = References.load(dependencies) if dependencies else ([], [])
            # An invalid row has references if it is in a tree, or if it lost a unique value to another row.
            # It only keeps a lookup from creating its names, so they are stored with no row.
            may_be_imported = bool(dependencies) and plan != "invalid" and not left_out
            rows.append((row, number, key if may_be_imported else None, int(blocked)))
            for place, name in enumerate(given):
                gives.append((row if may_be_imported else None, place, *name))
            for place, ((field, folded), text, is_stored) in enumerate(wanted if may_be_imported else ()):
                kind = WANTS_PARENT if field in self._tree_lookups else WANTS_ROW
                wants.append((row, place, field, folded, text, WANTS_RECORD if is_stored else kind))
        self._file.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", rows)
        self._file.executemany("INSERT INTO gives VALUES (?, ?, ?, ?)", gives)
        self._file.executemany("INSERT INTO wants VALUES (?, ?, ?, ?, ?, ?)", wants)
        self._row_count += len(batch)

    def leave_parents_to_lookup(self, field: str) -> None:
        """Turn the parents that no row gives in this field from wanted names into new parents."""
        self._file.execute(
            """INSERT INTO new_parents SELECT row, place, field, name, text FROM wants
            WHERE field = ? AND kind = ? AND name NOT IN (SELECT name FROM gives WHERE field = ?)""",
            (field, WANTS_PARENT, field),
        )
        self._file.execute("DELETE FROM wants WHERE (row, place) IN (SELECT row, place FROM new_parents)")

    def new_parents(self) -> Iterator[tuple[int, NewParent]]:
        """Yield each new parent with the row that names it, in the rows' order."""
        for row, *parent in self._file.execute(
            "SELECT row, field, name, text FROM new_parents ORDER BY row, place"
        ):
            yield row, NewParent(*parent)

    def build_graph(self) -> NameGraph:
        """Number the names, and return the graph of the rows."""
        (last_place,) = self._file.execute(
            "SELECT max(place) FROM (SELECT place FROM gives UNION ALL SELECT place FROM wants)"
        ).fetchone()
        graph = NameGraph(self._row_count, width=(last_place or 0) + 1)
        mentions = self._file.execute(
            """SELECT name, field, row, place, kind FROM wants
            UNION ALL SELECT name, field, row, place, ? FROM gives
            WHERE row IS NOT NULL AND name IN (SELECT name FROM wants)
            ORDER BY name, field, row DESC, place DESC""",
            (GIVES,),
        )
        for _, of_name in groupby(mentions, itemgetter(0, 1)):
            graph.add_name(map(itemgetter(2, 3, 4), of_name))
        repeats = self._file.execute(
            """SELECT key, row FROM rows
            WHERE key IN (SELECT key FROM rows WHERE key <> '' GROUP BY key HAVING count(*) > 1)
            ORDER BY key, row"""
        )
        for (earlier_key, earlier), (key, row) in pairwise(repeats):
            if key == earlier_key:
                graph.add_repeat(earlier, row)
        return graph

    def add_faults(self, faults: Iterable[Fault]) -> None:
        """Add the faults in the order in which they were found, and keep each row's last reason."""
        self._file.executemany("INSERT INTO faults VALUES (NULL, ?, ?, ?, ?)", faults)
        self._file.execute(
            "REPLACE INTO reasons SELECT row, place, matches FROM faults WHERE is_reason ORDER BY row, found"
        )

    def names_not_found(self) -> Iterator[tuple[str, str]]:
        """Yield the field and the text of each fault that has no match, in the order of `add_faults`."""
        return self._file.execute(
            """SELECT field, text FROM faults CROSS JOIN wants USING (row, place)
            WHERE matches = 0 ORDER BY found"""
        )

    def findings(self) -> Iterator[Finding]:
        """Yield the rows that are blocked, were blocked or name a new parent, in the file's order."""
        joined = self._file.execute(
            """SELECT number, was_blocked, wants.field, wants.text, matches, new.field, new.name, new.text
            FROM rows
            LEFT JOIN reasons ON reasons.row = rows.row
            LEFT JOIN wants ON (wants.row, wants.place) = (reasons.row, reasons.place)
            LEFT JOIN new_parents AS new ON new.row = rows.row
            WHERE was_blocked OR matches IS NOT NULL OR new.row IS NOT NULL
            ORDER BY number, new.place"""
        )
        for (number, was_blocked, field, text, matches), of_row in groupby(joined, itemgetter(slice(5))):
            reason = None if matches is None else Reason(field, text, matches)
            parents = [NewParent(*columns[5:]) for columns in of_row if columns[5] is not None]
            yield Finding(number, bool(was_blocked), reason, parents)
