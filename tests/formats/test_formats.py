import io
import random
import zipfile

import pytest
import xlwt

from importer.formats import Limits, Options, Unreadable, check_format, open_table


def message_for(data):
    with pytest.raises(Unreadable) as caught, open_table(io.BytesIO(data), Options(), Limits(), len):
        pass
    return str(caught.value)


@pytest.mark.parametrize(
    ("data", "word"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n\x1a\n", "image"),
        (b"7z\xbc\xaf\x27\x1c", "archive"),
        (b"\n<html><p>Sign in", "HTML"),
        ("<table><tr>".encode("utf-16"), "HTML"),
        (b"<items>\n<item/></items>", "XML"),
        (b"[]", "JSON"),
        (b"PK\x03\x04 and no more", "damaged"),
        (random.Random(1).randbytes(2000), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(data, word):
    assert word in message_for(data)


@pytest.mark.parametrize(
    ("member", "word"),
    [
        ("Index/Document.iwa", "Numbers"),
        ("xl/workbook.bin", "XLSB"),
        ("word/document.xml", "Word"),
        ("photo.jpg", "ZIP"),
    ],
)
def test_other_zipped_formats_are_named(zipped, member, word):
    assert word in message_for(zipped({member: "x"}))


@pytest.mark.parametrize(
    ("stream", "word"),
    [("EncryptedPackage", "password"), ("WordDocument", "Word"), ("Slides", "no workbook")],
)
def test_other_office_files_are_named(stream, word):
    book, out = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("One")
    book.save(out)
    data = bytearray(out.getvalue())
    entry = data.rindex("Workbook".encode("utf-16-le"))
    name = f"{stream}\0".encode("utf-16-le")
    data[entry : entry + 66] = name.ljust(64, b"\0") + len(name).to_bytes(2, "little")
    assert word in message_for(data)


@pytest.mark.parametrize("start", ["ID;Preis", "PK,name", "BMI,name", "<id>,name", "[sku],[name]", "{a},b"])
def test_text_that_resembles_a_signature_is_text(start):
    assert check_format(io.BytesIO(f"{start}\n1,2\n".encode()), Limits()) == "text"


def test_workbook_xml_may_not_declare_entities(refusal, workbook_parts, zipped):
    parts = workbook_parts('<row><c t="str"><v>&word;</v></c></row>')
    parts["xl/one.xml"] = '<!DOCTYPE worksheet [<!ENTITY word "text">]>' + parts["xl/one.xml"]
    assert "damaged" in str(refusal(zipped(parts)))


def test_a_failing_stream_is_not_blamed_on_the_workbook(workbook):
    class DatabaseLost(Exception):
        pass

    class Failing(io.BytesIO):
        def read(self, size=-1):
            if self.tell() == sheet_offset:
                raise DatabaseLost
            return super().read(size)

    data = workbook("")
    sheet_offset = zipfile.ZipFile(io.BytesIO(data)).getinfo("xl/one.xml").header_offset
    with pytest.raises(DatabaseLost), open_table(Failing(data), Options(), Limits(), len):
        pass
