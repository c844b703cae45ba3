"""Find the names that look alike, in linear time and flat memory.

A form has a *signature* for its set of words, and one more for each way to put a *variant* in the place of
one word. Forms that look alike share a signature in each of two rounds:

1. A word's variants are its two ends, since a typo leaves one of them alone. There are few, so this is quick,
   and it rules out most forms.
2. A word's variants are the word without each of its letters. Two words that differ by a typo become equal
   when a letter is dropped from one or both, and few others do.

If only a few forms share a signature in the first round, they are compared with each other at once. The forms
of larger groups go on to the second round, and are compared if they share a signature there too.

The names and the signatures are kept in a temporary database on this machine's disk.
"""

import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, compress, count, groupby, islice, repeat
from operator import itemgetter, ne, rshift
from typing import NamedTuple

from importer.similar.spelling import split_form, takes_typo, typos_between

# An entry is a signature, then a form's id, and then a bit that says whether a new row has that form.
_ID_BITS, _SIGNATURE_BITS = 28, 35
_ID_MASK = (1 << _ID_BITS) - 1
_SIGNATURE_MASK = ((1 << _SIGNATURE_BITS) - 1) << _ID_BITS
# Entries are compared in this many ranges, one at a time.
_RANGE_BITS = 8
_RANGES, _RANGE_SHIFT = 1 << _RANGE_BITS, _ID_BITS + _SIGNATURE_BITS - _RANGE_BITS
_NAMES_A_STATEMENT, _FORMS_A_BATCH = 200, 10_000
_SMALL_GROUP = 4  # comparing this many forms with each other is quicker than a second round
_CANDIDATES = 8  # of the forms that share a signature, a form is compared with only the earliest
_FIRST_RECORD = -(2**40)  # a row's id is its number, and records come before all rows

_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -48000;
    CREATE TABLE names (id INTEGER PRIMARY KEY, form, reference, is_new);
    CREATE TABLE forms (id INTEGER PRIMARY KEY, form, first, uses, is_new);
    CREATE TABLE second_round (id INTEGER PRIMARY KEY);
    CREATE TABLE entries (range, packed);
    CREATE INDEX entries_range ON entries (range);
    CREATE TABLE candidates (form_id, other_id, PRIMARY KEY (form_id, other_id)) WITHOUT ROWID;
    CREATE TABLE alike (form, first, typos, PRIMARY KEY (form, first)) WITHOUT ROWID;
"""
_ALIKE_FORMS = """
    INSERT INTO alike
    SELECT form, first, 0 FROM forms WHERE is_new AND uses > 1
    UNION ALL
    SELECT own.form, other.first, typos_between(own.form, other.form) AS typos
    FROM candidates JOIN forms AS own ON own.id = form_id JOIN forms AS other ON other.id = other_id
    WHERE typos IS NOT NULL
"""
# Two rows with one key are repeats, which Review settles in another way.
_LOOKALIKES = """
    SELECT own.id, own.form, own.reference, other.id, other.form, other.reference
    FROM names AS own CROSS JOIN alike USING (form) CROSS JOIN names AS other ON other.id = alike.first
    WHERE own.id > 0 AND own.is_new AND other.id < own.id
        AND (other.id < 0 OR own.reference IS NULL OR own.reference IS NOT other.reference)
    ORDER BY own.id, other.id > 0, typos, other.id
"""

_Form = tuple[int, str, int]  # its id, its text, and whether a new row has it
_Variants = Callable[[str], Collection[str]]


class Name(NamedTuple):
    """A row or a record in the index."""

    number: int | None  # None for a record
    form: str
    reference: str | None  # a row's key, or a record's identity


class Index:
    """Collects the forms of rows and records, and then pairs each new row with its nearest lookalike."""

    def __init__(self) -> None:
        self._scratch = sqlite3.connect("")
        self._scratch.executescript(_TABLES)
        self._scratch.create_function("typos_between", 2, typos_between, deterministic=True)
        self._record_ids = count(_FIRST_RECORD)

    def close(self) -> None:
        self._scratch.close()

    def add_rows(self, rows: Iterable[tuple[int, str, str | None, bool]]) -> None:
        """Add each row's number, form and key, and whether it is new. Only a new row gets a lookalike."""
        self._add_names((number, form, key, int(is_new)) for number, form, key, is_new in rows)

    def add_records(self, forms: Iterable[str], identities: Iterable[str]) -> None:
        self._add_names(zip(self._record_ids, forms, identities, repeat(0)))

    def _add_names(self, names: Iterator[tuple[int, str, str | None, int]]) -> None:
        """Insert names, many to a statement, which takes half the time of `executemany`.

        Each name ends with `is_new` as 0 or 1, because sqlite3 binds an int more quickly than a bool.
        """
        while group := list(islice(names, _NAMES_A_STATEMENT)):
            values = ", ".join(["(?, ?, ?, ?)"] * len(group))
            self._scratch.execute(f"INSERT INTO names VALUES {values}", list(chain.from_iterable(group)))

    def pairs(self) -> Iterator[tuple[Name, Name]]:
        """Yield each new row that has a lookalike, in order, with the nearest.

        A record is nearer than an earlier row. Then the one with no typo is nearer, and then the first.
        """
        scratch = self._scratch
        scratch.execute(
            "INSERT INTO forms (form, first, uses, is_new) "
            "SELECT form, min(id), count(*), max(is_new) FROM names GROUP BY form"
        )
        scratch.executemany("INSERT OR IGNORE INTO candidates VALUES (?, ?)", self._candidates())
        scratch.execute(_ALIKE_FORMS)
        for _, found in groupby(scratch.execute(_LOOKALIKES), itemgetter(0)):
            number, form, key, other_id, *other = next(found)
            yield Name(number, form, key), Name(other_id if other_id > 0 else None, *other)

    def _candidates(self) -> Iterator[tuple[int, int]]:
        """Yield the ids of the pairs of forms to compare. The first is a new row's form."""
        scratch, query = self._scratch, "SELECT id, form, is_new FROM forms"
        (last_id,) = scratch.execute("SELECT count(*) FROM forms").fetchone()
        is_in_large_group = bytearray(last_id + 1)
        for members in self._sharing(scratch.execute(query), _ends):
            if len(members) <= _SMALL_GROUP:
                yield from _pairs_among(members)
            else:
                for member in members:
                    is_in_large_group[member >> 1] = True
        scratch.executemany("INSERT INTO second_round VALUES (?)", zip(compress(count(), is_in_large_group)))
        remaining = scratch.execute(f"{query} WHERE id IN second_round ORDER BY first")
        for members in self._sharing(remaining, _without_each_letter):
            yield from _pairs_among(members)

    def _sharing(self, forms: Iterator[_Form], variants_of: _Variants) -> Iterator[list[int]]:
        """Yield each group of forms that share a signature, if a new row has any of them.

        A member is the part of an entry that follows the signature. Members are in the order of `forms`.
        """
        self._store_entries(forms, variants_of)
        for number in range(_RANGES):
            parts = self._scratch.execute(
                "SELECT packed FROM entries WHERE range = ? ORDER BY rowid", [number]
            )
            entries = array("q", b"".join(packed for (packed,) in parts)).tolist()
            # Reading `firsts` fills `first_of`. An entry that is not its signature's first joins `later`.
            first_of: dict[int, int] = {}
            firsts = map(first_of.setdefault, map(rshift, entries, repeat(_ID_BITS)), entries)
            later: defaultdict[int, list[int]] = defaultdict(list)
            for entry in compress(entries, map(ne, entries, firsts)):
                later[entry >> _ID_BITS].append(entry & _ID_MASK)
            for signature, others in later.items():
                members = [first_of[signature] & _ID_MASK, *others]
                if any(map(_is_new, members)):
                    yield members

    def _store_entries(self, forms: Iterator[_Form], variants_of: _Variants) -> None:
        """Store an entry for each signature of each form. This loop is most of a search's time.

        A signature is the exclusive or of the hashes of its words, so their order does not count.
        """
        # Only the second round needs a signature for the words as they are. In the first, forms with the same
        # words share the ends of those words.
        is_second_round = variants_of is not _ends
        self._scratch.execute("DELETE FROM entries")
        while batch := list(islice(forms, _FORMS_A_BATCH)):
            ranges = [array("q") for _ in range(_RANGES)]
            add_to = [entries.append for entries in ranges]
            for form_id, form, is_new in batch:
                exact, words = split_form(form)
                whole = hash((exact,)) & _SIGNATURE_MASK | form_id << 1 | is_new
                without_spaces = whole ^ hash(("".join(words),)) & _SIGNATURE_MASK
                add_to[without_spaces >> _RANGE_SHIFT](without_spaces)
                distinct = set(words)
                for word in distinct:
                    whole ^= hash(word) & _SIGNATURE_MASK
                if is_second_round:
                    add_to[whole >> _RANGE_SHIFT](whole)
                for word in distinct:
                    without_word = whole ^ hash(word) & _SIGNATURE_MASK
                    for variant in variants_of(word):
                        entry = without_word ^ hash(variant) & _SIGNATURE_MASK
                        add_to[entry >> _RANGE_SHIFT](entry)
            filled = [(number, bytes(entries)) for number, entries in enumerate(ranges) if entries]
            self._scratch.executemany("INSERT INTO entries VALUES (?, ?)", filled)


def _is_new(member: int) -> int:
    return member & 1


def _pairs_among(members: list[int]) -> Iterator[tuple[int, int]]:
    """Yield pairs of form ids: each member that a new row has, with each of the group's earliest members."""
    for member in filter(_is_new, members):
        for other in members[:_CANDIDATES]:
            if other != member:
                yield member >> 1, other >> 1


def _ends(word: str) -> Collection[str]:
    """Return a few short parts of a word, of which a typo leaves at least one as it was.

    A word of one or two letters takes no typo, so it is returned whole.
    """
    length = len(word)
    if length > 7:
        return word[:3], word[-3:]
    if length == 7:  # it may be the longer of two words, and the shorter has only ends of two letters
        return word[:3], word[-3:], word[:2], word[-2:]
    if length == 4:  # swapping its middle letters changes both ends
        return word[:2], word[-2:], f"{word[0]} {word[3]}"
    return (word[:2], word[-2:]) if length > 2 else (word,)


def _without_each_letter(word: str) -> Collection[str]:
    return {word[:at] + word[at + 1 :] for at in range(len(word))} if takes_typo(word) else ()
