"""Recognise a file's format from its first bytes, and name the kinds of file that cannot be imported."""

import io
import re
from dataclasses import dataclass
from typing import IO

from importer.formats.limits import Limits
from importer.formats.refusals import (
    SAVE_AS,
    UNPACK,
    NestedArchive,
    damaged_archive,
    empty,
    other_format,
    parsing,
)
from importer.formats.text.encodings import is_wide_or_binary, likely_encodings
from importer.formats.zip_files import ZIP_SIGNATURES, open_zip, path_of
from importer.i18n.messages import Message

_HEAD_BYTES = 8192
_EXPORT = Message("Export the table as CSV.")
_IMAGE = Message("an image")
_APPLE = Message("an Apple Numbers or Pages document")
_OTHER_ARCHIVE = rb"(?s)7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar(\x00|  \x00)"

_SIGNATURES = (
    (rb"%PDF-\d", Message("a PDF"), SAVE_AS),
    (rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP", _IMAGE, SAVE_AS),
    (rb"BM....\x00{4}|\x00...ftyp(hei|avif|mif1)", _IMAGE, SAVE_AS),
    (_OTHER_ARCHIVE, Message("an archive other than zip or gzip"), UNPACK),
    (rb"SQLite format 3\x00", Message("a SQLite database"), _EXPORT),
    (rb"PAR1\x15", Message("a Parquet file"), _EXPORT),
)
_MARKUP = (
    (r"\{\\rtf", Message("an RTF document")),
    (r"MIME-Version:", Message("a web archive (MHTML)")),
    (
        r"<\?xml|<!--|<!doctype|<[\w:]+\s+xmlns|<[\w:]+>\s*<\w",
        Message("an XML file that is not a spreadsheet"),
    ),
    (r"ID;P[^\r\n]*[\r\n]+[A-Z];[A-Z]", Message("a SYLK file")),
)
_ZIP_MEMBERS = (
    ("xl/workbook.bin", Message("an Excel binary workbook (XLSB)")),
    ("word/document", Message("a Word document")),
    ("ppt/presentation", Message("a PowerPoint presentation")),
    ("index/document.iwa", _APPLE),
    ("index.zip", _APPLE),
)
# A compound file, or the record that opens a workbook which has none around it.
_XLS = re.compile(rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1|\x09[\x00\x02\x04\x08][\x04\x06\x08\x10]\x00")
_JSON = r"""(\[\s*(null\s*,\s*)*)?\{\s*("(\\.|[^"\\\n])*+"\s*:|\})|\[\s*\[\s*["\d]|\[\s*\]\s*\Z"""
# `|(?!)` changes no match. Without it, Python before 3.11.5 loses its place after a possessive group.
_PROLOG = r"(?:\s|<\?[^>]*>|<!--.*?-->|(?!))*+"
_PAGE_TAGS = "html|head|body|table|meta|title|link|style|script|div|center|form|h[1-6]"


@dataclass(frozen=True)
class FileHead:
    """The start of a file, from which its format is recognised."""

    data: bytes
    # `data` as text, from its first visible character. Blank for a zip.
    text: str = ""
    # For a zip: its members' paths in lower case, and its media type if it is an OpenDocument file.
    members: frozenset[str] = frozenset()
    mimetype: bytes = b""

    def starts(self, pattern: str) -> bool:
        return bool(re.match(pattern, self.text, re.DOTALL | re.IGNORECASE))

    def has_root(self, name: str, namespace: str) -> bool:
        """Tell whether this is XML with a root element of this name, and mentions the namespace."""
        return self.starts(rf"{_PROLOG}<([\w.-]+:)?{name}[\s>]") and namespace in self.text


def is_xlsx(head: FileHead) -> bool:
    return not head.members.isdisjoint(["_rels/.rels", "xl/workbook.xml", "[content_types].xml"])


def is_ods(head: FileHead) -> bool:
    zipped = b"opendocument" in head.mimetype or {"content.xml", "meta-inf/manifest.xml"} <= head.members
    return zipped or head.has_root("document", "opendocument.spreadsheet")


def is_zip(head: FileHead) -> bool:
    return head.data.startswith(ZIP_SIGNATURES)


def is_gzip(head: FileHead) -> bool:
    return head.data.startswith(b"\x1f\x8b\x08")


def is_xls(head: FileHead) -> bool:
    return bool(_XLS.match(head.data))


def is_xml_spreadsheet(head: FileHead) -> bool:
    return head.has_root("Workbook", "urn:schemas-microsoft-com:office:spreadsheet")


def is_html(head: FileHead) -> bool:
    # A report may start with its title. A line with a separator is a row of text, whatever it holds.
    titled = r"""(?:[^<,;|"\t\r\n]|</?\w[^<>]*>\s*+){1,200}?<table[\s>].*<tr"""
    return head.starts(rf"{_PROLOG}<(!doctype html|{_PAGE_TAGS})[\s/>]") or head.starts(titled)


def is_json(head: FileHead) -> bool:
    return head.starts(_JSON)


def read_head(file: IO[bytes], limits: Limits) -> FileHead:
    """Read the start of a file. Raise Unreadable if it is empty, or a zip of a kind that no format reads."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    data = file.read(_HEAD_BYTES)
    if data.startswith(ZIP_SIGNATURES):
        return _read_zip_head(file, data, limits)
    text = data.decode(unicode_encoding(data) or "utf-8", "replace").lstrip("\ufeff \t\r\n")
    if size == len(data) and not text.strip("\x1a"):
        raise empty()
    return FileHead(data, text)


def unicode_encoding(head: bytes) -> str | None:
    """Return the Unicode encoding in which to look at a file's first bytes, or None if they are not text."""
    if not is_wide_or_binary(head):
        return "utf-8"
    encoding = next(iter(likely_encodings(head)), "")
    return encoding if encoding.startswith(("utf-16", "utf-32")) else None


def refuse_unless_text(head: FileHead, in_archive: bool) -> None:
    """Refuse a file that no format recognised, unless it may be separated text. Say what it is instead."""
    if in_archive and re.match(_OTHER_ARCHIVE, head.data):
        raise NestedArchive
    for signature, name, advice in _SIGNATURES:
        if re.match(signature, head.data, re.DOTALL):
            raise other_format(name, advice)
    if not unicode_encoding(head.data):
        raise other_format(Message("binary data of an unknown kind"))
    for pattern, name in _MARKUP:
        if head.starts(pattern):
            raise other_format(name)


def _read_zip_head(file: IO[bytes], data: bytes, limits: Limits) -> FileHead:
    """List a zip's members, which tell XLSX and ODS from a plain archive. Refuse other zipped documents."""
    with open_zip(file, limits) as archive, parsing(damaged_archive):
        members = {path_of(member).lower(): member for member in archive.infolist()}
        mimetype = b""
        if "mimetype" in members:
            with archive.open(members["mimetype"]) as stream:
                mimetype = stream.read(100)
    for prefix, name in _ZIP_MEMBERS:
        if any(member.startswith(prefix) for member in members):
            raise other_format(name)
    if b"opendocument" in mimetype and b"spreadsheet" not in mimetype:
        raise other_format(Message("an OpenDocument file that is not a spreadsheet"))
    return FileHead(data, members=frozenset(members), mimetype=mimetype)
