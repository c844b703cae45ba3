"""Compress what Importer stores in bulk: files, blocks of rows and undo logs."""

import zstandard

# The fastest level packs a file's text to about a third, at five times the speed of zlib's fastest.
_LEVEL = 1


def compress(content: bytes | bytearray) -> bytes:
    return zstandard.compress(content, _LEVEL)


def decompress(packed: bytes) -> bytes:
    return zstandard.decompress(packed)


def is_compressed(content: bytes) -> bool:
    """Say whether content starts as the result of `compress` does."""
    return content.startswith(zstandard.FRAME_HEADER)
