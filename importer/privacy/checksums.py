"""Put keyed checksums in place of the sensitive values in undo data, and check records against them.

Undo has to know whether a record still holds what the import wrote, and a checksum is enough for that. A
plain hash would not hide a short value such as a birth date, because anybody could try them all. So the
checksums are keyed with the app's SECRET_KEY, which is not in the database.

*Sealing* replaces a value by its checksum, in the form of a `Stored`, which equals no real value. Before undo
compares a record, *unsealing* puts the record's present value back wherever it still has that checksum.
"""

import hashlib
import json
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import TYPE_CHECKING, Any
from uuid import UUID

from importer.db.backends.stored_values import Stored, plain
from importer.db.documents import UnreadableDocument
from importer.errors import SetupError
from importer.i18n.messages import Message
from importer.privacy.keys import derive_keys
from importer.privacy.sensitive import sensitive_fields, sensitive_id_positions
from importer.services import Services
from importer.targets.codecs import Codec
from importer.targets.scoped import Identity
from importer.targets.snapshots import Snapshot
from importer.targets.unmapped_columns import checksum_of
from importer.uploads.context import UploadContext

if TYPE_CHECKING:
    from importer.undo.records import UndoEntry

_PREFIX = "keyed-checksum"
_NO_KEY = Message("A resource with a sensitive field needs the app's SECRET_KEY. Set it.")
_OTHER_KEY = Message(
    "The application's SECRET_KEY has changed since this import, so its records cannot be checked. "
    "Whoever runs the application can add the earlier key to SECRET_KEY_FALLBACKS."
)


class Checksums:
    """Makes checksums with the app's present key, and checks those made with any of its keys.

    A checksum is the text "keyed-checksum:KEY:SALT:DIGEST", where KEY names the key. The salt makes equal
    values differ from record to record.
    """

    def __init__(self, services: Services) -> None:
        if not (keys := derive_keys(services.secret_keys, b"importer undo")):
            raise SetupError(_NO_KEY)
        self._keys = {hashlib.blake2b(key, digest_size=3).hexdigest(): key for key in keys}
        self.key_names = list(self._keys)

    def make(self, text: str, salt: str = "", key_name: str | None = None) -> str:
        if (key := self._keys.get(key_name := key_name or self.key_names[0])) is None:
            raise UnreadableDocument(_OTHER_KEY)
        content = f"{salt}:{text}".encode(errors="surrogatepass")
        return f"{_PREFIX}:{key_name}:{salt}:{hashlib.blake2b(content, key=key, digest_size=8).hexdigest()}"

    def has_key_of(self, checksum: str) -> bool:
        return checksum.split(":")[1] in self._keys

    def matches(self, checksum: str, text: str) -> bool:
        _, key_name, salt, _ = checksum.split(":")
        return self.make(text, salt, key_name) == checksum


def require_key(ctx: UploadContext) -> None:
    """Raise SetupError before an upload begins, if its sensitive values could not be sealed at its end."""
    if sensitive_fields(ctx.binding):
        Checksums(ctx.services)


def checksum_in(value: Any) -> str | None:
    """Return the checksum that a sealed name or value holds, dumped or loaded. Anything else gives None."""
    value = Codec().load(value)
    text = value.raw if type(value) is Stored else value
    return text if type(text) is str and text.startswith(f"{_PREFIX}:") and text.count(":") == 3 else None


def dumped(checksum: str) -> Any:
    """Return a checksum in the form that a snapshot holds."""
    return Codec().dump(Stored(checksum))


def canonical(value: Any, codec: Codec = Codec()) -> str:  # noqa: B008 - it cannot change
    """Write a value as a text that is the same however the value was read."""
    value = plain(value)
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, str | Stored | UUID):
        return str(value)
    if isinstance(value, int | float | Decimal):
        text = format(Decimal(str(value) if isinstance(value, float) else value), "f")
        return text.rstrip("0").rstrip(".") if "." in text else text
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    return json.dumps(
        value if isinstance(value, dict | list) else codec.dump(value), default=str, sort_keys=True
    )


class Sealer:
    """Seals the snapshots of one upload's records, or of their parents."""

    def __init__(self, ctx: UploadContext) -> None:
        assert ctx.target is not None
        binding, self._target = ctx.binding, ctx.target
        self._checksums, self._upload_id = Checksums(ctx.services), ctx.upload.id
        self._id_positions = sensitive_id_positions(binding)
        # Undo counts a parent's lines by this link, which holds only the parent's id.
        self.fields = set(sensitive_fields(binding)) - {binding.parent.lookup if binding.parent else ""}
        # A log has a plain checksum of each column that the file did not fill.
        others = ctx.target.unmapped_columns
        self._columns = others.not_filled_by(()).keys() - others.not_filled_by(self.fields).keys()
        self._columns |= {binding.custom[name].column.name for name in self.fields & binding.custom.keys()}

    def for_layout(
        self, fields: Sequence[str], others: Sequence[str] = ()
    ) -> Callable[[int, Snapshot], Snapshot]:
        """Return the function that seals a row's snapshot, if it has these fields and other columns."""
        width, codecs = len(self._target.records.identity), self._target.snapshots.codecs
        sealed = {
            at: codecs.get(name, Codec()) for at, name in enumerate(fields, width) if name in self.fields
        }
        sealed |= {
            at: Codec() for at, name in enumerate(others, width + len(fields)) if name in self._columns
        }

        def seal(number: int, snapshot: Snapshot) -> Snapshot:
            values = [*self.identity(snapshot[:width]), *snapshot[width:]]
            for at, codec in sealed.items():
                if at < len(values) and values[at] is not None and not checksum_in(values[at]):
                    values[at] = dumped(self.text(canonical(codec.load(values[at]), codec), f"{number}.{at}"))
            return values

        return seal

    def text(self, text: str, salt: str) -> str:
        """Return the checksum of a text, unless it is one already."""
        return checksum_in(text) or self._checksums.make(text, f"{self._upload_id}.{salt}")

    def identity(self, identity: Snapshot) -> Snapshot:
        """Seal the sensitive parts of a dumped identity."""
        if not (self._id_positions and identity):
            return identity
        loaded = self._target.snapshots.load(identity, ()).identity
        return sealed_identity(self._checksums, identity, loaded, self._id_positions)


def sealed_identity(
    checksums: Checksums,
    identity: Snapshot,
    loaded: Identity,
    positions: Sequence[int],
    key_name: str | None = None,
) -> list[Any]:
    """Seal these parts of a dumped identity. They get no salt, since records must be found by them."""
    parts = list(identity)
    for at in positions:
        if not checksum_in(parts[at]):
            parts[at] = dumped(checksums.make(canonical(loaded[at]), key_name=key_name))
    return parts


def unseal(ctx: UploadContext, entries: Sequence["UndoEntry"]) -> None:
    """Give these entries the values that their records still hold, in place of those values' checksums.

    Undo reads the records again when it has locked them, so it still notices an edit that comes in between.
    """
    sealed = [
        entry
        for entry in entries
        if Stored in map(type, (*entry.identity, *entry.written.values.values()))
        or dict in map(type, (entry.checksums or {}).values())
    ]
    if not any(map(_has_checksums, sealed)):
        return
    assert ctx.target is not None
    checksums, codecs = Checksums(ctx.services), ctx.target.snapshots.codecs
    for entry in sealed:
        if any(map(checksum_in, entry.identity)):
            entry.written.identity = _identities_of(ctx).find(entry.identity)
    sealed = [entry for entry in sealed if entry.identity]
    fields = list(
        {name for entry in sealed for name, value in entry.written.values.items() if checksum_in(value)}
    )
    names = {
        name for entry in sealed for name, value in (entry.checksums or {}).items() if checksum_in(value)
    }
    others = {
        name: column
        for name, column in ctx.target.unmapped_columns.not_filled_by(()).items()
        if name in names
    }
    matches = ctx.target.records.without_filters.by_identity(
        [entry.identity for entry in sealed], fields, [column.text for column in others.values()]
    )
    for entry, records in zip(sealed, matches, strict=True):
        for record in records[:1]:
            _restore(checksums, entry.written.values, record.values, codecs)
            _restore(
                checksums,
                entry.checksums or {},
                dict(zip(others, map(checksum_of, record.extra), strict=True)),
                {},
            )


def _has_checksums(entry: "UndoEntry") -> bool:
    values = (*entry.identity, *entry.written.values.values(), *(entry.checksums or {}).values())
    return any(map(checksum_in, values))


def _restore(
    checksums: Checksums, logged: dict[str, Any], present: dict[str, Any], codecs: dict[str, Codec]
) -> None:
    for name, value in present.items():
        checksum = checksum_in(logged.get(name))
        if checksum and checksums.matches(checksum, canonical(value, codecs.get(name, Codec()))):
            logged[name] = value


def unsealed_names(
    ctx: UploadContext, lookup: str, names: Iterable[tuple[Any, str]]
) -> list[tuple[Any, str]]:
    """Return the logged ids and names of a lookup's records, with each sealed name that still holds."""
    logged = list(names)
    if not (ids := [id for id, name in logged if checksum_in(name)]):
        return logged
    checksums, present = Checksums(ctx.services), ctx.related[lookup].names_of(ids)
    return [
        (id, present[id] if id in present and checksums.matches(name, present[id]) else name)
        for id, name in logged
    ]


class _SealedIdentities:
    """Finds records by their sealed identity, through a temporary database of every identity in the scope."""

    def __init__(self, ctx: UploadContext) -> None:
        assert ctx.target is not None
        self._snapshots, self._checksums = ctx.target.snapshots, Checksums(ctx.services)
        self._scratch = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._scratch.close)
        self._scratch.execute(
            "CREATE TABLE parts (checksum, position, identity, PRIMARY KEY (checksum, position))"
        )
        positions = sensitive_id_positions(ctx.binding) or range(len(ctx.target.records.identity))
        for records in ctx.target.records.without_filters.all_in_batches((), 5000):
            identities = [record.identity for record in records]
            self._scratch.executemany(
                "INSERT OR IGNORE INTO parts VALUES (?, ?, ?)",
                [
                    (self._checksums.make(canonical(identity[at]), key_name=key_name), at, text)
                    for identity, text in zip(
                        identities, self._snapshots.dump_identities(identities), strict=True
                    )
                    for at in positions
                    for key_name in self._checksums.key_names
                ],
            )

    def find(self, sealed: Identity) -> Identity:
        """Return the identity with its sealed parts filled in, or () if no record has one of them."""
        parts = list(sealed)
        for at, checksum in enumerate(map(checksum_in, sealed)):
            if checksum:
                if not self._checksums.has_key_of(checksum):
                    raise UnreadableDocument(_OTHER_KEY)
                query = "SELECT identity FROM parts WHERE checksum = ? AND position = ?"
                found = self._scratch.execute(query, (checksum, at)).fetchone()
                if found is None:
                    return ()
                parts[at] = self._snapshots.load_identities(found)[0][at]
        return tuple(parts)


# A job's context lasts for many chunks, so the table is read once a job and not once a chunk.
_identities: weakref.WeakKeyDictionary[UploadContext, _SealedIdentities] = weakref.WeakKeyDictionary()


def _identities_of(ctx: UploadContext) -> _SealedIdentities:
    if ctx not in _identities:
        _identities[ctx] = _SealedIdentities(ctx)
    return _identities[ctx]
