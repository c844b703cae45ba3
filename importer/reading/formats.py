"""What kind of file this is, judged by its content alone."""

import io
import re
import zipfile
from typing import IO

from importer.reading.decoding import detect_encoding, is_wide_or_binary
from importer.reading.limits import (
    Limits,
    Unreadable,
    damaged,
    parsing_workbook,
    too_large,
    unpacks_too_large,
)

_HEAD_BYTES = 8192
_MOST_ZIP_ENTRIES = 100_000
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_SAVE_AS = "Open the table in a spreadsheet program and save it as XLSX or CSV."
_UNPACK = "Unpack it, and upload the CSV or XLSX file inside."

_SIGNATURES = (
    (rb"%PDF-\d", "a PDF", _SAVE_AS),
    (rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP", "an image", _SAVE_AS),
    (rb"BM....\x00{4}|\x00...ftyp(hei|avif|mif1)", "an image", _SAVE_AS),
    (rb"\x1f\x8b\x08", "a gzip archive", _UNPACK),
    (
        rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar(\x00|  \x00)",
        "an archive",
        _UNPACK,
    ),
    (rb"SQLite format 3\x00", "a SQLite database", "Export the table as CSV."),
    (rb"PAR1\x15", "a Parquet file", "Export the table as CSV."),
    (rb"\x09[\x00\x02\x04\x08][\x04\x06\x08\x10]\x00", "a workbook from a very old Excel", _SAVE_AS),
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


def check_format(file: IO[bytes], limits: Limits) -> str:
    """Return "text", "xlsx" or "xls", or say what else the file is. Leaves the stream at its start."""
    size = file.seek(0, io.SEEK_END)
    if size > limits.file_bytes:
        raise too_large(limits)
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with parsing_workbook(), open_zip(file) as archive:
            _check_archive(archive, limits)
        kind = "xlsx"
    elif head.startswith(_COMPOUND_FILE):
        from importer.reading.xls import XlsBook

        XlsBook(file, limits).close()
        kind = "xls"
    else:
        _check_text(head, whole=size == len(head))
        kind = "text"
    file.seek(0)
    return kind


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    size = file.seek(0, io.SEEK_END)
    # zipfile builds an object for every entry before it can be asked how many there are.
    file.seek(max(0, size - 65_557))
    tail = file.read()
    end = tail.rfind(b"PK\x05\x06")
    directory_bytes = int.from_bytes(tail[end + 12 : end + 16], "little")
    wide_end = tail.rfind(b"PK\x06\x06")
    if 0 <= wide_end == end - 76:
        directory_bytes = int.from_bytes(tail[wide_end + 40 : wide_end + 48], "little")
    if end < 0 or directory_bytes > 100 * _MOST_ZIP_ENTRIES:
        raise damaged()
    archive = zipfile.ZipFile(file)
    if any(not 0 <= member.header_offset < size for member in archive.infolist()):
        raise damaged()
    return archive


def other_format(name: str, cure: str = _SAVE_AS) -> Unreadable:
    return Unreadable(f"This is {name}, not a CSV or Excel file that can be imported. {cure}")


def has_password() -> Unreadable:
    return Unreadable(
        "This file is protected with a password. Open it, remove the password, and save it as XLSX or CSV."
    )


def empty() -> Unreadable:
    return Unreadable("The file is empty. It needs a header row, with rows of data below it.")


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
