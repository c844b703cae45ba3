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
from importer.formats.text.encodings import is_wide_or_binary, level_encodings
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
_PROLOG = r"(?:\s|<\?[^>]*>|<!--.*?-->)*+"
_PAGE_TAGS = "html|head|body|table|meta|title|link|style|script|div|center|form|h[1-6]"


@dataclass(frozen=True)
class Signs:
    """The start of a file, from which its format is recognised."""

    head: bytes
    # `data` as text, from its first visible character. Blank for a zip.
    text: str = ""
    # For a zip: its members' paths in lower case, and its media type if it is an OpenDocument file.
    members: frozenset[str] = frozenset()
    mimetype: bytes = b""

    def starts(self, pattern: str) -> bool:
        return bool(re.match(pattern, self.text, re.DOTALL | re.IGNORECASE))

    def has_root(self, name: str, mark: str) -> bool:
        """Tell whether this is XML with a root element of this name, and mentions the namespace."""
        return self.starts(rf"{_PROLOG}<([\w.-]+:)?{name}[\s>]") and mark in self.text


def is_xlsx(signs: Signs) -> bool:
    return not signs.members.isdisjoint(["_rels/.rels", "xl/workbook.xml", "[content_types].xml"])


def is_ods(signs: Signs) -> bool:
    zipped = b"opendocument" in signs.mimetype or {"content.xml", "meta-inf/manifest.xml"} <= signs.members
    return zipped or signs.has_root("document", "opendocument.spreadsheet")


def is_zip(signs: Signs) -> bool:
    return signs.head.startswith(ZIP_SIGNATURES)


def is_gzip(signs: Signs) -> bool:
    return signs.head.startswith(b"\x1f\x8b\x08")


def is_xls(signs: Signs) -> bool:
    return bool(_XLS.match(signs.head))


def is_xml_spreadsheet(signs: Signs) -> bool:
    return signs.has_root("Workbook", "urn:schemas-microsoft-com:office:spreadsheet")


def is_html(signs: Signs) -> bool:
    # A report may start with its title. A line with a separator is a row of text, whatever it holds.
    titled = r"""(?:[^<,;|"\t\r\n]|</?\w[^<>]*>\s*+){1,200}?<table[\s>].*<tr"""
    return signs.starts(rf"{_PROLOG}<(!doctype html|{_PAGE_TAGS})[\s/>]") or signs.starts(titled)


def is_json(signs: Signs) -> bool:
    return signs.starts(_JSON)


def signs_of(file: IO[bytes], limits: Limits) -> Signs:
    """Read the start of a file. Raise Unreadable if it is empty, or a zip of a kind that no format reads."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    if head.startswith(ZIP_SIGNATURES):
        return _signs_of_zip(file, head, limits)
    text = head.decode(unicode_encoding(head) or "utf-8", "replace").lstrip("\ufeff \t\r\n")
    if size == len(head) and not text.strip("\x1a"):
        raise empty()
    return Signs(head, text)


def unicode_encoding(head: bytes) -> str | None:
    """Return the Unicode encoding in which to look at a file's first bytes, or None if they are not text."""
    if not is_wide_or_binary(head):
        return "utf-8"
    encoding = next(iter(level_encodings(head)), "")
    return encoding if encoding.startswith(("utf-16", "utf-32")) else None


def refuse_unless_text(signs: Signs, in_archive: bool) -> None:
    """Refuse a file that no format recognised, unless it may be separated text. Say what it is instead."""
    if in_archive and re.match(_OTHER_ARCHIVE, signs.head):
        raise NestedArchive
    for signature, name, cure in _SIGNATURES:
        if re.match(signature, signs.head, re.DOTALL):
            raise other_format(name, cure)
    if not unicode_encoding(signs.head):
        raise other_format(Message("binary data of an unknown kind"))
    for pattern, name in _MARKUP:
        if signs.starts(pattern):
            raise other_format(name)


def _signs_of_zip(file: IO[bytes], head: bytes, limits: Limits) -> Signs:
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
    return Signs(head, members=frozenset(members), mimetype=mimetype)
