"""Read files from S3 or a compatible server. Without credentials in the feed, find them as AWS's tools do."""

from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from s3fs import S3FileSystem

from importer.feeds.sources.folders import RemoteFolder


class S3(RemoteFolder):
    def _connect(self) -> Any:
        url = urlsplit(self.address)
        credentials = (
            {"key": unquote(url.username), "secret": unquote(url.password or "")} if url.username else {}
        )
        defaults = {"skip_instance_cache": True, "default_cache_type": "none"}
        return S3FileSystem(**defaults | credentials | self.options)

    @property
    def _path(self) -> str:
        return f"{urlsplit(self.address).hostname}/{''.join(self.address.split('/', 3)[3:])}"

    def _check_folder(self) -> None:
        try:
            super()._check_folder()
        except FileNotFoundError:  # a folder exists only while it has files, but its bucket must
            with suppress(PermissionError):
                self._files.ls(self._root.partition("/")[0])

    def _close(self) -> None:
        if client := getattr(vars(self).get("_files"), "_s3", None):
            self._files.close_session(self._files.loop, client)
