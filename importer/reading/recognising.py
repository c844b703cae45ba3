"""What a file's first bytes show, and the kinds of file that are named only to be refused."""

import io
import re
import zipfile
from dataclasses import dataclass
from typing import IO

from importer.reading.limits import Limits
from importer.reading.refusals import (
    SAVE_AS,
    damaged,
    empty,
    has_password,
    other_format,
    parsing_workbook,
    too_large,
    unpacks_too_large,
)
from importer.reading.text.decoding import detect_encoding, is_wide_or_binary
from importer.reading.zip_files import open_zip

_HEAD_BYTES = 8192
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_UNPACK = "Unpack it, and upload the CSV or XLSX file inside."

_SIGNATURES = (
    (rb"%PDF-\d", "a PDF", SAVE_AS),
    (rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP", "an image", SAVE_AS),
    (rb"BM....\x00{4}|\x00...ftyp(hei|avif|mif1)", "an image", SAVE_AS),
    (rb"\x1f\x8b\x08", "a gzip archive", _UNPACK),
    (
        rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar(\x00|  \x00)",
        "an archive",
        _UNPACK,
    ),
    (rb"SQLite format 3\x00", "a SQLite database", "Export the table as CSV."),
    (rb"PAR1\x15", "a Parquet file", "Export the table as CSV."),
    (rb"\x09[\x00\x02\x04\x08][\x04\x06\x08\x10]\x00", "a workbook from a very old Excel", SAVE_AS),
)
_MARKUP = (
    (r"\{\\rtf", "an RTF document"),
    (r"(?=<).*urn:schemas-microsoft-com:office:spreadsheet", "an XML Spreadsheet 2003 file"),
    (r"(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|table|meta|style|div)[\s>]", "a web page (HTML)"),
    (r"MIME-Version:", "a web archive (MHTML)"),
    (r"<\?xml|<!--|<!doctype|<[\w:]+\s+xmlns|<[\w:]+>\s*<\w", "an XML file"),
    (r"""(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[\s*["\d]|(\[\s*\]|\{\s*\})\s*\Z""", "a JSON file"),
    (r"ID;P[^\r\n]*[\r\n]+[A-Z];[A-Z]", "a SYLK file"),
)
_ZIP_MEMBERS = (
    ("xl/workbook.bin", "an Excel binary workbook (XLSB)"),
    ("word/", "a Word document"),
    ("ppt/", "a PowerPoint presentation"),
    ("index/document.iwa", "an Apple Numbers or Pages document"),
    ("index.zip", "an Apple Numbers or Pages document"),
)


@dataclass(frozen=True)
class Signs:
    head: bytes
    zipped: bool


def signs_of(file: IO[bytes], limits: Limits) -> Signs:
    size = file.seek(0, io.SEEK_END)
    if size > limits.file_bytes:
        raise too_large(limits)
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    zipped = head.startswith((b"PK\x03\x04", b"PK\x05\x06"))
    if zipped:
        with parsing_workbook(), open_zip(file) as archive:
            _check_archive(archive, limits)
    elif not head.startswith(COMPOUND_FILE):
        _check_text(head, whole=size == len(head))
    return Signs(head, zipped)


def _check_archive(archive: zipfile.ZipFile, limits: Limits) -> None:
    members = archive.infolist()
    names = [member.filename.lower().replace("\\", "/") for member in members]
    if any(member.flag_bits & 1 for member in members):
        raise has_password()
    for prefix, name in _ZIP_MEMBERS:
        if any(member.startswith(prefix) for member in names):
            raise other_format(name)
    if "content.xml" in names:
        raise other_format("an OpenDocument file (ODS or ODT)")
    if "_rels/.rels" not in names and "xl/workbook.xml" not in names:
        if any(name.startswith("xl/") for name in names):
            raise damaged()
        raise other_format("a ZIP archive", _UNPACK)
    # zipfile stops at a member's stated size, but only these two methods unpack a piece at a time.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise damaged()
    if sum(member.file_size for member in members) > limits.unpacked_bytes:
        raise unpacks_too_large(limits)


def _check_text(head: bytes, whole: bool) -> None:
    for signature, name, cure in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            raise other_format(name, cure)
    encoding = "utf-8"
    if is_wide_or_binary(head):
        encoding = detect_encoding(head) or ""
        if not encoding.startswith(("utf-16", "utf-32")):
            raise other_format("binary data of an unknown kind")
    text = head.decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    if whole and not text.strip("\x1a"):
        raise empty()
    for pattern, name in _MARKUP:
        if re.match(pattern, text, re.DOTALL | re.IGNORECASE):
            raise other_format(name)
