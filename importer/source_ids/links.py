"""Follow and write the links between one table's records and their source ids."""

import secrets
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import NamedTuple

import sqlalchemy as sa

from importer.db.backends.facts import ColumnFacts
from importer.privacy.keys import SecretKeys, derive_keys
from importer.resources.context import Context
from importer.resources.scope import Scope
from importer.resources.table_shape import is_sensitive
from importer.source_ids import queries
from importer.source_ids.checksums import checksums_of, choose_columns, likeness
from importer.source_ids.queries import Link, Source, SourceName
from importer.source_ids.spellings import other_spellings
from importer.targets.codecs import Codec, codec_for, dump_tuples, load_tuples
from importer.targets.scoped import Identity, Reader, Scoped

_LINKS_AT_ONCE = 5000
_TOO_FEW_TO_JUDGE = 2  # if only this many records have all changed, that says nothing about their table


class LinkedRecords(NamedTuple):
    """Where some source ids lead. An id that is neither in `identities` nor `unsure` is new."""

    identities: dict[str, Identity]
    unsure: set[str]  # the linked record may have been replaced by another with its primary key
    linked_as: dict[str, str]  # the spelling of the link, for an id whose link has another than its own


class Linking(NamedTuple):
    """A row whose source id is to lead to a record."""

    number: int
    source_id: str
    identity: Identity
    earlier_identity: Identity | None  # None if the row created the record


class _ReuseEvidence(NamedTuple):
    """What the other records that one upload linked say about the reuse of ids."""

    highest_unchanged: int | None  # while this record exists, no lower id can have been given out again
    changed: int  # how many records above it have another name now


class SourceLinks:
    """The source ids of one table's records, for one tenant.

    `source_name` is asked each time, because a profile may supply the name once the columns are matched.
    """

    def __init__(
        self, scoped: Scoped, context: Context, source_name: Callable[[], str | None], secret_keys: SecretKeys
    ) -> None:
        self._secret_keys = secret_keys
        self._scoped = scoped.without_filters()
        self._context = context
        self._source_name = source_name
        self._primary_key = scoped.shape.primary_key
        self._table = self._primary_key[0].table  # the classes of an inheriting model share their links
        self._evidence: dict[tuple[int, int | None], _ReuseEvidence] = {}

    @property
    def _name(self) -> SourceName:
        tenant = self._context.tenant
        return SourceName(
            self._table.fullname, None if tenant is None else str(tenant), self._source_name() or ""
        )

    def _source(self) -> Source | None:
        """Read the source. It is not cached, since the transaction that added it may be rolled back."""
        return queries.find_source(self._scoped.connection, self._name)

    def _source_to_write(self) -> Source:
        """Read or add the source. The caller holds the table's exclusive lock."""
        return self._source() or queries.add_source(
            self._scoped.connection, self._name, *choose_columns(self._scoped, list(self._facts.values()))
        )

    @cached_property
    def _facts(self) -> dict[str, ColumnFacts]:
        return {facts.name: facts for facts in self._scoped.backend.columns(self._table)}

    @cached_property
    def _codecs(self) -> list[Codec]:
        return [codec_for(column.type, self._scoped.backend.dialect) for column in self._primary_key]

    def _dump(self, identities: Collection[Identity]) -> list[str]:
        return dump_tuples(self._codecs, identities)

    def _load(self, links: Collection[Link]) -> list[Identity]:
        return load_tuples(self._codecs, [link.record for link in links])

    def _checksums(
        self, source: Source, identities: Sequence[Identity], scoped: Scoped | None = None, key_index: int = 0
    ) -> dict[str, str]:
        """Return the present checksums of those of the records that exist, by their identities as JSON.

        `key_index` is a position in `_name_keys`.
        """
        scoped = scoped or self._scoped
        backend, width, split = scoped.backend, len(self._primary_key), len(source.naming_columns)
        texts = [
            backend.as_text(sa.column(name, _selectable=self._table), self._facts[name])
            if name in self._facts
            else sa.null()
            for name in (*source.naming_columns, *source.other_columns)
        ]
        reader, secret = Reader(backend, self._primary_key), self._name_keys(source)[key_index]
        probes = [backend.comparison(column).probe for column in self._primary_key]
        stored = reader.values(scoped.read_among(scoped.select(*reader.selected, *texts), probes, identities))
        return {
            record: checksums_of(row[width : width + split], row[width + split :], secret)
            for record, row in zip(self._dump([row[:width] for row in stored]), stored, strict=True)
        }

    def _name_keys(self, source: Source) -> list[bytes | None]:
        """List the keys that the checksum of a name may have been made with, the present one first.

        Only a sensitive name has a key. It had none if it was linked before it was marked.
        """
        if any(is_sensitive(column) for column in self._table.c if column.name in source.naming_columns):
            return [*derive_keys(self._secret_keys, b"importer links"), None]
        return [None]

    def find(self, source_ids: Collection[str]) -> LinkedRecords:
        """Find the records of these source ids, among those that have the scope's fixed values.

        An id that leads nowhere as it is spelled is tried in its other spellings, such as 17 for 17.0.
        """
        source = self._source() if source_ids else None
        if source is None:
            return LinkedRecords({}, set(), {})
        found = self._find_as_spelled(source, source_ids)
        unknown = [
            given for given in source_ids if given not in found.identities and given not in found.unsure
        ]
        guesses = [(given, other) for given in unknown for other in other_spellings(given)]
        respelled = self._find_as_spelled(source, {other for _, other in guesses})
        for given, other in guesses:
            if given in found.identities:
                continue
            if other in respelled.identities:
                found.identities[given], found.linked_as[given] = respelled.identities[other], other
            elif other in respelled.unsure:
                found.unsure.add(given)
                found.linked_as[given] = other
        return found

    def _find_as_spelled(self, source: Source, source_ids: Collection[str]) -> LinkedRecords:
        links = queries.by_source_id(self._scoped.connection, source.id, source_ids) if source_ids else {}
        return self._follow(source, links)

    def _follow(self, source: Source, links: Mapping[str, Link]) -> LinkedRecords:
        """Find the records that still are the ones which these links were made to."""
        found, identities = LinkedRecords({}, set(), {}), self._load(links.values())
        current = self._checksums(source, identities) if links else {}
        # A checksum that differs may only have been made with an earlier secret key.
        for key_index in range(1, len(self._name_keys(source))):
            if changed := [link for link in links.values() if current.get(link.record) != link.checksums]:
                older = self._checksums(source, self._load(changed), key_index=key_index)
                current |= {
                    link.record: older[link.record]
                    for link in changed
                    if link.record in older and likeness(link.checksums, older[link.record]) == "same_name"
                }
        for (source_id, link), identity in zip(links.items(), identities, strict=True):
            if (checksums := current.get(link.record)) is None:
                continue
            is_same = checksums == link.checksums or self._is_same_record(source, link, identity, checksums)
            if is_same:
                found.identities[source_id] = identity
            elif is_same is None:
                found.unsure.add(source_id)
        return found

    def _is_same_record(self, source: Source, link: Link, identity: Identity, checksums: str) -> bool | None:
        """Say whether a changed record is the one that was linked. Return None if nothing can tell."""
        alike = likeness(link.checksums, checksums)
        if alike == "same_name" or len(identity) > 1 or type(identity[0]) is not int:
            return True
        highest, changed = self._evidence_from(source, link.upload_id)
        if highest is None and changed > _TOO_FEW_TO_JUDGE:  # all were renamed, or the table was refilled
            return None
        if not self._reuses_ids or (highest is not None and identity[0] < highest):
            return True
        return None if alike == "some" else False

    @cached_property
    def _reuses_ids(self) -> bool:
        return self._scoped.backend.reuses_ids(self._table)

    def _evidence_from(self, source: Source, upload_id: int | None) -> _ReuseEvidence:
        if (source.id, upload_id) not in self._evidence:
            self._evidence[source.id, upload_id] = self._find_evidence(source, upload_id)
        return self._evidence[source.id, upload_id]

    def _find_evidence(self, source: Source, upload_id: int | None) -> _ReuseEvidence:
        changed, everywhere = 0, Scoped(self._scoped.shape, Scope({}, []), self._scoped.session)
        for skip in count(0, _LINKS_AT_ONCE):
            links = queries.highest_first(everywhere.connection, source.id, upload_id, skip, _LINKS_AT_ONCE)
            if not links:
                break
            current = self._checksums(source, identities := self._load(links), everywhere)
            for link, identity in zip(links, identities, strict=True):
                if link.record in current and likeness(link.checksums, current[link.record]) == "same_name":
                    return _ReuseEvidence(identity[0], changed)
                changed += link.record in current
        return _ReuseEvidence(None, changed)

    def source_ids_of(self, identities: Collection[Identity], *, exported_too: bool) -> dict[Identity, str]:
        """Return the source ids of those of the records that have one.

        `exported_too` includes the ids that an export made up. An id that a file brought comes first.
        """
        source = self._source() if identities else None
        if source is None:
            return {}
        by_record = dict(zip(self._dump(identities), identities, strict=True))
        stored = queries.by_record(self._scoped.connection, source.id, by_record)
        links = {
            link.source_id: link
            for link in sorted(stored, key=lambda link: link.upload_id is not None)
            if exported_too or link.upload_id is not None
        }
        return {
            by_record[links[source_id].record]: source_id
            for source_id in self._follow(source, links).identities
        }

    def link(self, linkings: Sequence[Linking]) -> None:
        """Make each row's source id lead to its record as it is now.

        The caller holds the table's exclusive lock, and has written the records in this transaction.
        """
        if not linkings:
            return
        connection, source = self._scoped.connection, self._source_to_write()
        records = self._dump(identities := [linking.identity for linking in linkings])
        earlier = self._dump([linking.earlier_identity or linking.identity for linking in linkings])
        # A link to a new record's primary key is left from a record that was deleted.
        new = [
            record for record, linking in zip(records, linkings, strict=True) if not linking.earlier_identity
        ]
        queries.delete_links_to(connection, self._table.fullname, new)
        stored = queries.by_source_id(connection, source.id, [linking.source_id for linking in linkings])
        checksums, added, changed = self._checksums(source, identities), [], []
        for (number, source_id, *_), record, before in zip(linkings, records, earlier, strict=True):
            link = Link(source_id, record, checksums.get(record, ""), self._context.upload_id, number)
            if (old := stored.get(source_id)) is None or old.record != before:
                added.append(link)
            elif (old.record, old.checksums) != (link.record, link.checksums):
                changed.append(link)
        queries.delete(connection, source.id, [link.source_id for link in added if link.source_id in stored])
        queries.add(connection, source.id, added)
        queries.update(connection, source.id, changed)

    def add_random_ids(self, identities: Collection[Identity]) -> None:
        """Give a source id to each of the records that has none."""
        self._scoped.backend.lock_table(self._scoped.shape.table, exclusive=True)
        source, known = self._source_to_write(), self.source_ids_of(identities, exported_too=True)
        checksums = self._checksums(source, [identity for identity in identities if identity not in known])
        # The letter in front keeps a spreadsheet from reading the id as a number.
        links = [Link(f"r{secrets.token_hex(8)}", *of_record, None, None) for of_record in checksums.items()]
        queries.add(self._scoped.connection, source.id, links)

    @contextmanager
    def keeping_links(
        self, identities: Sequence[Identity], moved: Mapping[Identity, Identity]
    ) -> Iterator[None]:
        """Keep the links of records that the block changes, so that they still find and recognise them.

        By the block's end, `moved` has the new identity of any record whose primary key it changes.
        """
        connection, source = self._scoped.connection, self._source()
        stored = queries.by_record(connection, source.id, self._dump(identities)) if source else []
        links = {link.source_id: link for link in stored}
        held = self._follow(source, links).identities if source else {}
        yield
        if source and held:
            now = [moved.get(identity, identity) for identity in held.values()]
            checksums = self._checksums(source, now)
            changed = [
                links[source_id]._replace(record=record, checksums=checksums[record])
                for source_id, record in zip(held, self._dump(now), strict=True)
                if record in checksums
            ]
            queries.update(connection, source.id, changed)

    def unlink_undone(self) -> None:
        """Remove the links that the upload made, now that its records are taken back."""
        if (source := self._source()) and self._context.upload_id:
            queries.delete_undone(self._scoped.connection, source.id, self._context.upload_id)
