"""The files that the benchmarks import. The same arguments give the same bytes."""

import csv
import gzip
import json
import random
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path

from openpyxl import Workbook

USER_COLUMNS = ["email", "name", "role", "joined_on", "phone"]
_GIVEN = "ada ben cleo dev elif finn gia hugo ines jun kai lior mina noah oona priya quin rosa sven tara"
_FAMILY = "adams baker costa dubois evans fischer gupta haddad ivanov jensen kato lopez moreau nagy okafor"
_SLIPS = [("@", " at "), ("@", "@@"), (".com", ""), (".", ",")]
_ROLES = ["admin", "member", "viewer"]
# What declares the shared strings, and the closing tag before which it goes.
_STRINGS_ENTRIES = {
    b"</Types>": b'<Override PartName="/xl/sharedStrings.xml" '
    b'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/>',
    b"</Relationships>": b'<Relationship Id="strings" Target="sharedStrings.xml" '
    b'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"/>',
}


def users(count: int, *, first: int = 0, rename_one_in: int = 0) -> Iterator[list[str]]:
    """Of every 100 rows, 97 are valid, 2 have a bad email and 1 repeats an earlier email.

    `first` numbers the people, so that two files can share none. `rename_one_in` changes one name in that
    many, in a way that differs for each value of it.
    """
    chance, given, family = random.Random(first), _GIVEN.split(), _FAMILY.split()
    emails: list[str] = []
    for number in range(first, first + count):
        names = chance.choice(given), chance.choice(family)
        domain = chance.choice([f"firm{chance.randrange(2000)}.com", "example.com"])
        email = f"{'.'.join(names)}{number}@{domain}"
        if number % 50 == 20:
            email = email.replace(*chance.choice(_SLIPS), 1)
        elif number % 100 == 99:
            email = chance.choice(emails)
        else:
            emails.append(email)
        name = " ".join(names).title()
        if rename_one_in and number % rename_one_in == 1:
            name += f" {rename_one_in}"
        joined = date(2014, 1, 1) + timedelta(chance.randrange(3650))
        phone = f"+1 {chance.randrange(200, 999)} 555 {chance.randrange(10_000):04}"
        yield [email, name, chance.choice(_ROLES), joined.isoformat(), phone]


def valid_users(count: int) -> int:
    return count * 97 // 100


def invalid_users(count: int) -> Iterator[list[str]]:
    """Make users whose emails all lack an @, and whose dates all have a day above 31."""
    for email, name, role, joined, phone in users(count):
        yield [email.replace("@", " at "), name, role, f"{joined[:8]}{int(joined[8:]) + 31}", phone]


def short_invalid(number: int) -> list[object]:
    return [f"nobody {number}", "A"]


def tagged_articles(count: int) -> Iterator[list[str]]:
    """Make rows of a code, and two to four tags out of 300."""
    chance, tags = random.Random(0), [f"tag{number}" for number in range(300)]
    for number in range(count):
        yield [f"A{number}", ",".join(chance.sample(tags, chance.randint(2, 4)))]


def employees(count: int) -> Iterator[list[str]]:
    """Make a shuffled tree of staff, eight to a manager, whose row may come earlier or later."""
    numbers = list(range(count))
    random.Random(0).shuffle(numbers)
    for number in numbers:
        manager = f"person{(number - 1) // 8}@example.com" if number else ""
        yield [f"person{number}@example.com", f"Person {number}", manager]


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def write_users_xlsx(path: Path, rows: Iterable[list[str]]) -> Path:
    """As Excel saves it: text in the table of shared strings, and dates as formatted numbers."""
    book, frame = Workbook(), path.with_suffix(".frame")
    book.worksheets[0].append(["text", date(2020, 1, 1)])  # so that style 1 is a date
    book.save(frame)
    strings: dict[str, int] = {}
    namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    sheet_name, strings_name = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"

    def line(number: int, texts: Sequence[str]) -> bytes:
        cells = [
            f'<c r="D{number}" s="1"><v>{(date.fromisoformat(text) - date(1899, 12, 30)).days}</v></c>'
            if letter == "D" and number > 1
            else f'<c r="{letter}{number}" t="s"><v>{strings.setdefault(text, len(strings))}</v></c>'
            for letter, text in zip("ABCDE", texts, strict=True)
        ]
        return f'<row r="{number}">{"".join(cells)}</row>'.encode()

    with zipfile.ZipFile(frame) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as out:
        for name in set(source.namelist()) - {sheet_name, strings_name}:
            content = source.read(name)
            for ending, entry in _STRINGS_ENTRIES.items() if b"sharedStrings" not in content else ():
                content = content.replace(ending, entry + ending) if name != "_rels/.rels" else content
            out.writestr(name, content)
        with out.open(sheet_name, "w") as sheet:
            sheet.write(f"<worksheet {namespace}><sheetData>".encode() + line(1, USER_COLUMNS))
            sheet.writelines(line(number, row) for number, row in enumerate(rows, 2))
            sheet.write(b"</sheetData></worksheet>")
        items = "".join(f"<si><t>{text}</t></si>" for text in strings)
        out.writestr(strings_name, f"<sst {namespace}>{items}</sst>")
    frame.unlink()
    return path


def write_users_ods(path: Path, rows: Iterable[list[str]]) -> Path:
    """As LibreOffice saves it: dates typed, and blank cells and rows repeated to the edges of the sheet."""

    def line(texts: Sequence[str], dated: int | None = 3) -> bytes:
        cells = [
            f'<table:table-cell office:value-type="date" office:date-value="{text}"><text:p>{text}</text:p>'
            if column == dated
            else f'<table:table-cell office:value-type="string"><text:p>{text}</text:p>'
            for column, text in enumerate(texts)
        ]
        filled = "</table:table-cell>".join([*cells, ""])
        padding = f'<table:table-cell table:number-columns-repeated="{1024 - len(cells)}"/>'
        return f"<table:table-row>{filled}{padding}</table:table-row>".encode()

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as out:
        out.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet", zipfile.ZIP_STORED)
        with out.open("content.xml", "w") as content:
            content.write(f"<office:document-content {spaces}><office:body><office:spreadsheet>".encode())
            content.write(b'<table:table table:name="Users">' + line(USER_COLUMNS, dated=None))
            content.writelines(map(line, rows))
            content.write(
                b'<table:table-row table:number-rows-repeated="48575"><table:table-cell/></table:table-row>'
            )
            content.write(b"</table:table></office:spreadsheet></office:body></office:document-content>")
    return path


def write_users_json(path: Path, rows: Iterable[list[str]]) -> Path:
    """One list inside an object, all on one line."""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"users": [')
        for position, row in enumerate(rows):
            file.write(", " * bool(position) + json.dumps(dict(zip(USER_COLUMNS, row, strict=True))))
        file.write("]}")
    return path


def write_users_gzip(path: Path, rows: Iterable[list[str]]) -> Path:
    plain = write_csv(path.with_suffix(".plain"), USER_COLUMNS, rows)
    path.write_bytes(gzip.compress(plain.read_bytes(), 6, mtime=0))
    plain.unlink()
    return path


USER_WRITERS: dict[str, Callable[[Path, Iterable[list[str]]], Path]] = {
    "csv": lambda path, rows: write_csv(path, USER_COLUMNS, rows),
    "xlsx": write_users_xlsx,
    "ods": write_users_ods,
    "json": write_users_json,
    "gz": write_users_gzip,
}
