import gzip
import io
import tarfile
import zipfile

import pytest

from importer.formats import NUMBER, Limits, Unreadable, read_as

MAY, JUNE = "sku,name\nA,Bolt\n", "sku;name\nB;Nut\n"


def test_gzip_is_read_as_what_it_holds(read, workbook):
    layout, rows = read(gzip.compress(b"sku;name\n") + gzip.compress(b"B;Nut\n"))
    assert rows == [(2, ["B", "Nut"])]
    assert read_as(layout) == "semicolon-separated text in Unicode (UTF-8), packed with gzip"
    assert read(gzip.compress(b'{"sku": "A"}\n{"sku": "B"}'))[1] == [(1, ["A"]), (2, ["B"])]
    assert read(gzip.compress(workbook("<row><c><v>1</v></c></row>")))[1] == [(2, [[NUMBER, "1"]])]


def test_clutter_and_attachments_are_ignored(read, zipped):
    clutter = ["__MACOSX/shop/._may.csv", "shop/.DS_Store", "shop/~$may.xlsx", "Thumbs.db", "shop/", "a.JPG"]
    layout, rows = read(zipped({**dict.fromkeys(clutter, JUNE), "shop/may.csv": MAY}))
    assert (rows, layout.sheets, layout.doubt, layout.notices) == (
        [(2, ["A", "Bolt"])],
        ["shop/may.csv"],
        None,
        [],
    )
    assert read_as(layout).endswith(", from 'shop/may.csv' in a ZIP archive")


def test_the_member_that_names_the_fields_is_read(read, zipped):
    layout, _ = read(
        zipped({"README": "Read me\nfirst", "blank.csv": "", "manual": "%PDF-1.7", "may.csv": MAY})
    )
    assert (layout.sheet, layout.doubt) == ("may.csv", None)
    assert layout.notices == ["Only 'may.csv' was read, and not 'README', 'blank.csv', 'manual'."]


def test_two_likely_members_are_a_question(read, refusal, zipped):
    data = zipped({"2024/may.csv": MAY, "2024/ju\u0308ne.csv": JUNE})
    layout, _ = read(data)
    assert (layout.doubt_option, layout.sheets) == ("sheet", ["2024/may.csv", "2024/jüne.csv"])
    for name in ("2024/jüne.csv", "Jüne.csv"):
        layout, rows = read(data, sheet=name)
        assert (layout.doubt, layout.delimiter, rows) == (None, ";", [(2, ["B", "Nut"])])
    error = refusal(data, sheet="july.csv")
    assert (error.option, len(error.sheets)) == ("sheet", 2)


def test_a_member_that_fails_is_not_passed_over_in_silence(read, zipped):
    assert read(zipped({"may.csv": MAY, "june.xlsx": b"PK\x03\x04 cut"}))[0].doubt_option == "sheet"


def test_the_sheets_of_a_workbook_in_a_zip_can_be_chosen(read, ods, zipped):
    cell = (
        "<table:table-row><table:table-cell><text:p>{}</text:p></table:table-cell></table:table-row>".format
    )
    book = ods(cell("A"), more=f'<table:table table:name="Two">{cell("sku")}{cell("B")}</table:table>')
    data = zipped({"book.ods": book})
    layout, _ = read(data)
    assert (layout.sheets, layout.doubt_option) == (["book.ods/One", "book.ods/Two"], "sheet")
    for name in ("book.ods/Two", "two"):
        layout, rows = read(data, sheet=name)
        assert (layout.sheet, layout.doubt, rows) == ("book.ods/Two", None, [(2, ["B"])])
    assert (
        read_as(layout) == "the sheet 'Two' of an OpenDocument spreadsheet, from 'book.ods' in a ZIP archive"
    )


def test_an_archive_inside_an_archive_is_refused(refusal, zipped):
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("may.csv"))
    for inner in (gzip.compress(MAY.encode()), zipped({"may.csv": MAY}), tar.getvalue()):
        for outer in (
            gzip.compress(inner),
            zipped({"inner": inner}),
            zipped({"may.csv": MAY, "inner": inner}),
        ):
            assert "another archive inside" in str(refusal(outer))


@pytest.mark.parametrize("kind", ["gzip", "zip"])
def test_one_that_is_cut_off_or_changed_gives_no_row(opened, zipped, kind):
    text = "sku\n" + "".join(f"{number}\n" for number in range(20_000))
    data = gzip.compress(text.encode()) if kind == "gzip" else zipped({"a.csv": text})
    for broken in (data[:-4], data[: len(data) // 2], data[:-500] + b"xx" + data[-498:]):
        with pytest.raises(Unreadable, match="damaged or cut off"), opened(broken):
            pass


@pytest.mark.parametrize("kind", ["gzip", "zip"])
def test_the_unpacked_limit_applies_to_what_is_inside(read, refusal, zipped, kind):
    text = "sku\n" + "A\n" * 498
    data = gzip.compress(text.encode()) if kind == "gzip" else zipped({"a.csv": text})
    assert len(read(data, Limits(file_bytes=200, unpacked_bytes=1000))[1]) == 498
    assert "MAX_UNPACKED_BYTES" in str(refusal(data, Limits(unpacked_bytes=999)))


def test_a_method_that_cannot_be_unpacked_in_pieces_is_refused(refusal):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("may.csv", MAY)
    assert "Unpack it" in str(refusal(out.getvalue()))
