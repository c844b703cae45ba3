"""Files that a real spreadsheet program has saved go the whole way, into records."""

import io
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pytest
import sqlalchemy as sa

from importer import Resource
from tests.conftest import available
from tests.support.host import counts
from tests.support.office import libreoffice

pytestmark = pytest.mark.slow

FIELDS = ["sku", "name", "zip", "price", "stock", "active", "released", "checked", "opens"]
WHEN = (date(2024, 3, 4), datetime(2024, 3, 4, 9, 30), time(9, 30))
RECORDS = [
    ("007", 'Größe 山 "M", <b> & co', "00501", Decimal("1204.50"), 3, True, *WHEN),
    ("4006381333931", "two\nlines", "10115", Decimal("-0.07"), 0, False, date(1999, 12, 31), None, None),
    ("B-2", "=1+1", *[None] * 7),
]
NUMBER_FORMATS = {
    "C": "00000",
    "D": "#,##0.00",
    "F": "BOOLEAN",
    "G": "dd/mm/yyyy",
    "H": "yyyy-mm-dd hh:mm",
    "I": "hh:mm",
}


@pytest.fixture(scope="module")
def save_as():
    with available(libreoffice) as save_as:
        yield save_as


@pytest.fixture
def shop(sqlite_host):
    db = sqlite_host.db

    class Item(db.Model):
        id = db.Column(sa.Integer, primary_key=True)
        sku = db.Column(sa.String(20), unique=True, nullable=False)
        name = db.Column(sa.String(50))
        zip = db.Column(sa.String(5))
        price = db.Column(sa.Numeric(10, 2))
        stock = db.Column(sa.Integer)
        active = db.Column(sa.Boolean)
        released = db.Column(sa.Date)
        checked = db.Column(sa.DateTime)
        opens = db.Column(sa.Time)

    def take_records():
        """Empties the table."""
        found = db.session.execute(sa.select(*map(Item.__table__.c.get, FIELDS)).order_by(Item.id)).all()
        sqlite_host.sql("DELETE FROM item")
        return list(map(tuple, found))

    sqlite_host.take_records = take_records
    return sqlite_host.mount(Resource("items", model=Item, key=["sku"], fields=FIELDS))


def filled(book, records=RECORDS):
    """Type the records in under the header, and give the workbook's bytes."""
    sheet, out = book.worksheets[0], io.BytesIO()
    for row, record in enumerate(records, 2):
        for column, value in enumerate(record, 1):
            cell = sheet.cell(row, column, value)
            if isinstance(value, str):
                cell.data_type = "s"
    book.save(out)
    return out.getvalue()


def stock_list():
    book = openpyxl.Workbook()
    book.active.append(FIELDS)
    filled(book)
    for letter, code in NUMBER_FORMATS.items():
        for cell in book.active[letter][1:]:
            cell.number_format = code
    # A code that was typed as a number, and a formula whose result really is zero.
    book.active["C2"], book.active["E3"] = 501, "=E2-3"
    return filled(book, [])


def test_one_table_in_every_format_gives_the_same_records(shop, save_as, tmp_path):
    (original := tmp_path / "stock.xlsx").write_bytes(stock_list())
    for suffix, kind in {"xlsx": "xlsx", "xls": "xls", "ods": "ods", "csv": "text", "html": "html"}.items():
        (saved,) = save_as(suffix, [original], tmp_path / "saved")
        upload = shop.run(saved.read_bytes())
        assert (upload.layout.format, shop.take_records()) == (kind, RECORDS)


def test_our_own_files_import_unchanged_when_saved_again(shop, save_as, tmp_path):
    client = shop.client()

    def download(path):
        response = client.get(f"/imports/{path}")
        assert response.status_code == 200
        return response.data

    typed = filled(openpyxl.load_workbook(io.BytesIO(download("resources/items/template.xlsx"))))
    shop.run(typed)
    invalid = shop.run(
        filled(openpyxl.load_workbook(io.BytesIO(typed)), [(*each[:-1], "noon") for each in RECORDS])
    )
    assert counts(invalid)["invalid"] == len(RECORDS)
    ours = {
        "template.xlsx": typed,
        "template.csv": download("resources/items/template.csv") + b"C-3,Pin\r\n",
        **{f"export.{suffix}": download(f"resources/items/export.{suffix}") for suffix in ("xlsx", "csv")},
        **{
            f"errors.{suffix}": download(f"uploads/{invalid.id}/errors.{suffix}")
            for suffix in ("xlsx", "csv")
        },
    }
    assert shop.take_records() == RECORDS
    for name, content in ours.items():
        (tmp_path / name).write_bytes(content)

    # A CSV cannot say that 007 is text, so the program itself drops the zeros on opening it.
    unpadded = [("7", RECORDS[0][1], "501", *RECORDS[0][3:]), *RECORDS[1:]]
    expected = {
        "template.xlsx": RECORDS,
        "template.csv": [("C-3", "Pin", *[None] * 7)],
        "export.xlsx": RECORDS,
        "export.csv": unpadded,
        # With their bad column left out.
        "errors.xlsx": [(*each[:-1], None) for each in RECORDS],
        "errors.csv": [(*each[:-1], None) for each in unpadded],
    }
    for suffix, saved_suffix in [("xlsx", "xlsx"), ("xlsx", "ods"), ("csv", "csv")]:
        originals = sorted(tmp_path.glob(f"*.{suffix}"))
        for original, saved in zip(
            originals, save_as(saved_suffix, originals, tmp_path / "saved"), strict=True
        ):
            shop.run(saved.read_bytes(), reading={"map": ["opens="]} if saved.stem == "errors" else None)
            assert shop.take_records() == expected[original.name], saved.name
