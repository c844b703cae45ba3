"""Search everything that Importer has stored for marker values. It knows no table or column by name."""

import json
import re
import zlib
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
import zstandard

from importer.db import tables

_ESCAPE = re.compile(r"\\+u([0-9a-f]{4})")


def _as_text(value):
    if isinstance(value, bytes | memoryview):
        for decompress in (zstandard.decompress, zlib.decompress):
            with suppress(zstandard.ZstdError, zlib.error):
                value = decompress(value)
                break
        value = bytes(value).decode(errors="replace")
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text).casefold()


def stored_texts(url):
    """All the text in each column of each importer_* table that the database has, by "table.column"."""
    texts = {}
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        names = [name for name in sa.inspect(connection).get_table_names() if name.startswith("importer_")]
        assert len(names) > 15
        for name in names:
            result = connection.exec_driver_sql(f"SELECT * FROM {name}")
            for column, *values in zip(result.keys(), *result, strict=True):
                texts[f"{name.removeprefix('importer_')}.{column}"] = "\n".join(map(_as_text, values))
    return texts


def places_holding(url, *markers):
    """For each marker that is stored anywhere, in any case, the columns that hold it."""
    texts = stored_texts(url)
    found = {
        marker: sorted(place for place, text in texts.items() if marker.casefold() in text)
        for marker in markers
    }
    return {marker: places for marker, places in found.items() if places}


def holding(host, *markers):
    host.db.session.rollback()
    return places_holding(host.db.engine.url, *markers)


def let_hours_pass(host, hours):
    """Make every upload seem to have last changed this long ago."""
    with host.services.write_transaction() as connection:
        connection.execute(
            tables.uploads.update().values(moved_at=datetime.now(UTC) - timedelta(hours=hours))
        )
