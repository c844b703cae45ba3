"""Read a feed's files from a folder, HTTP, SFTP or S3. No error raised here holds a URL or a password."""

from collections.abc import Mapping
from typing import Any

from importer.feeds.sources.base import Changing, Entry, FeedSource, Unreachable

__all__ = ["Changing", "Entry", "FeedSource", "Unreachable", "source_at"]


def source_at(scheme: str, address: str, options: Mapping[str, Any], seconds: float) -> FeedSource:
    """Build the source for a scheme.

    Each kind is imported only here, since its library is slow or optional.
    """
    if scheme in ("http", "https"):
        from importer.feeds.sources.http import Http

        return Http(address, options, seconds)
    if scheme == "sftp":
        from importer.feeds.sources.sftp import Sftp

        return Sftp(address, options, seconds)
    if scheme == "s3":
        from importer.feeds.sources.s3 import S3

        return S3(address, options, seconds)
    from importer.feeds.sources.folders import Local

    return Local(address, options, seconds)
