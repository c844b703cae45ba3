import pytest

from importer.formats import DATE, ERROR, NUMBER, UNSAVED_FORMULA
from importer.formats.xlsx import strings


def test_the_1904_calendar(read, workbook):
    data = workbook('<row><c s="1"><v>43830</v></c></row>', code="d/m/yy", properties='date1904="true"')
    assert read(data)[1] == [(2, [[DATE, "2024-01-01"]])]


@pytest.mark.parametrize(
    ("xml", "cell"),
    [
        ('<c t="b"><v>0</v></c>', "FALSE"),
        ('<c t="e"><f>X</f><v>#N/A</v></c>', [ERROR, "#N/A"]),
        ("<c><f>1+1</f><v/></c>", [ERROR, UNSAVED_FORMULA]),
        ('<c t="str"><f>A1</f></c>', [ERROR, UNSAVED_FORMULA]),
        ('<c t="str"><f>""</f><v></v></c>', ""),
        ("<c>\n <f>1+1</f>\n <v>2</v>\n</c>", [NUMBER, "2"]),
        ('<c t="d"><v>2024-01-31T00:00:00</v></c>', [DATE, "2024-01-31"]),
        ('<c t="d"><v>2024-01-31T09:29:59.99999999999</v></c>', [DATE, "2024-01-31 09:30:00"]),
        ('<c t="d"><v>2024-01-30T23:59:59.9999998</v></c>', [DATE, "2024-01-31"]),
        ('<c t="d"><v>09:29:59.99999999999872</v></c>', "09:30:00"),
        ('<c t="d"><v>T09:30:00.250</v></c>', "09:30:00.250"),
        ('<c t="d"><v>1899-12-30T09:30:00.0000001</v></c>', "09:30:00"),
        ('<c t="d"><v>PT36H5M</v></c>', "36:05:00"),
        ('<c t="inlineStr"><v>12</v><is><t>12</t></is></c>', "12"),
        ('<c t="inlineStr"><is><t>Bolt</t></is><v>0</v></c>', "Bolt"),
        ('<c t="inlineStr"><v>Bolt</v></c>', "Bolt"),
        ("<c><v>12</v><is><t>12</t></is></c>", [NUMBER, "12"]),
        ('<c t="s"><v>0</v></c>', "東京 a\rb"),
        ('<c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r><rPh><t>c</t></rPh></is></c>', "ab"),
        ('<c t="str"><v>_x005F_x000D_ _xD83D__xDE00_ _xD83D_</v></c>', "_x000D_ 😀 \ufffd"),
    ],
)
def test_kinds_of_cell(read, workbook, xml, cell):
    strings = "<si><r><t>東京</t></r><r><t> a_x000D_b</t></r><rPh><t>トウキョウ</t></rPh></si>"
    data = workbook(f'<row r="7">{xml}<c r="C7" t="b"><v>1</v></c></row>', strings=strings)
    assert read(data)[1] == [(7, [cell, "", "TRUE"])]


def test_strict_open_xml_is_read(read, workbook_parts, zipped):
    parts = workbook_parts("<row><c><v>1</v></c></row>")
    strict = {
        name: xml.replace("schemas.openxmlformats.org", "purl.oclc.org/ooxml").replace("/2006", "")
        for name, xml in parts.items()
    }
    assert read(zipped(strict))[1] == [(2, [[NUMBER, "1"]])]


def test_shared_strings_moved_to_disk_are_still_found(read, workbook, monkeypatch):
    monkeypatch.setattr(strings, "_MEMORY_BYTES", 5000)
    order = [0, 2500, 1, 5999, 2501, 0]
    data = workbook(
        "".join(f'<row><c t="s"><v>{index}</v></c></row>' for index in order),
        strings="".join(f"<si><t>é{index}</t></si>" for index in range(6000)),
    )
    assert [cells for _, cells in read(data)[1]] == [[f"é{index}"] for index in order]


@pytest.mark.parametrize(
    "cell", ['<c t="s"><v>5</v></c>', '<c t="s"><v>-1</v></c>', "<c><v>x</v></c>", "<c>"]
)
def test_damage_names_its_row(refusal, workbook, cell):
    message = str(refusal(workbook(f'<row r="9">{cell}</row>', strings="<si><t>a</t></si>")))
    assert "damaged" in message
    assert "row 9" in message


@pytest.mark.parametrize(
    ("calculation", "zero"),
    [
        ('fullCalcOnLoad="1"', [ERROR, UNSAVED_FORMULA]),
        ('calcId="124519" calcMode="manual" calcOnSave="0"', [ERROR, UNSAVED_FORMULA]),
        ('calcId="191029" calcMode="manual" calcOnSave="0"', [NUMBER, "0"]),
        ('calcId="191029"', [NUMBER, "0"]),
    ],
)
def test_a_zero_is_no_result_in_a_workbook_that_was_never_calculated(cells, workbook, calculation, zero):
    rows = (
        "<row><c><f>B2*2</f><v>0</v></c><c><v>0</v></c>"
        '<c><f t="array" ref="C2:C3">B2:B3</f><v>0</v></c></row>'
        "<row><c><v>4</v></c><c><v>2</v></c><c><v>0</v></c></row>"
        '<row><c r="C4"><v>0</v></c></row>'
    )
    assert cells(workbook(rows, calculation=calculation)) == {
        2: [zero, [NUMBER, "0"], zero],
        3: [[NUMBER, "4"], [NUMBER, "2"], zero],
        4: ["", "", [NUMBER, "0"]],
    }


@pytest.mark.parametrize("result", ["<f>1/2</f><v>0.5</v>", '<f t="shared" si="0"/><v>-3</v>'])
def test_a_zero_is_a_result_where_its_column_has_others(cells, workbook, result):
    rows = (
        '<row><c r="A2"><f>1-1</f><v>0</v></c><c r="B2"><f>1+1</f><v>0</v></c></row>'
        f'<row><c r="A3">{result}</c><c r="B3"><f>1+2</f><v>0.0</v></c></row>'
        '<row><c r="B4"><v>7</v></c></row>'
    )
    assert cells(workbook(rows, calculation='fullCalcOnLoad="1"'))[2] == [
        [NUMBER, "0"],
        [ERROR, UNSAVED_FORMULA],
    ]


def alternatives(choice, fallback):
    return (
        f'<mc:AlternateContent xmlns:mc="mc"><mc:Choice Requires="hs">{choice}</mc:Choice>'
        f"<mc:Fallback>{fallback}</mc:Fallback></mc:AlternateContent>"
    )


def test_of_alternate_content_only_the_fallback_counts(cells, workbook_parts, zipped):
    text = alternatives("<t>new</t>", "<t>old</t>")
    parts = workbook_parts(
        '<row><c s="1"><v>15000</v></c><c s="2"><v>15000</v></c><c t="s"><v>0</v></c></row>',
        f"<si>{text}</si>",
    )
    date = '<xf numFmtId="14"/>'
    formats = alternatives(date, date) + '<xf numFmtId="3"/>' + date
    parts["xl/styles.xml"] = f"<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>"
    assert cells(zipped(parts)) == {2: [[NUMBER, "15000"], [DATE, "1941-01-24"], "old"]}


@pytest.mark.parametrize(("number", "cell"), [(46, "36:00:00"), (79, "36:00:00"), (4, [NUMBER, "1.5"])])
def test_built_in_formats(cells, workbook_parts, zipped, number, cell):
    parts = workbook_parts('<row><c s="1"><v>1.5</v></c></row>')
    parts["xl/styles.xml"] = parts["xl/styles.xml"].replace('<xf numFmtId="164"', f'<xf numFmtId="{number}"')
    assert cells(zipped(parts)) == {2: [cell]}


@pytest.mark.parametrize("stored", ["my%20texts.xml", "my texts.xml"])
@pytest.mark.parametrize("target", ["my%20texts.xml", "my texts.xml"])
def test_a_parts_name_may_be_percent_encoded(cells, workbook_parts, zipped, stored, target):
    parts = workbook_parts('<row><c t="s"><v>0</v></c></row>', "<si><t>A</t></si>")
    parts[f"xl/{stored}"] = parts.pop("xl/texts.xml")
    parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace("texts.xml", target)
    assert cells(zipped(parts)) == {2: ["A"]}


def test_parts_in_utf_16(cells, workbook_parts, zipped):
    rows = '<row><c t="str"><v>é</v></c></row><row><c r="B3" t="b"><v>1</v></c></row>'
    parts = workbook_parts(rows, after='<mergeCells><mergeCell ref="A2:A3"/></mergeCells>')
    assert cells(zipped({name: xml.encode("utf-16") for name, xml in parts.items()})) == {
        2: ["é"],
        3: ["é", "TRUE"],
    }


@pytest.mark.parametrize("kilobytes", [64, 100, 900])
def test_a_long_attribute_is_no_damage(cells, workbook, kilobytes):
    rows = f"<!--{' ' * 2**19}-->" * 5 + "<row><c><v>1</v></c></row>"  # far into the part
    after = f'<dataValidation sqref="{"A1 " * 333 * kilobytes}"/>'
    assert cells(workbook(rows, after=after)) == {2: [[NUMBER, "1"]]}


@pytest.mark.parametrize(
    "xml", ["<a>" * 2000 + " " * 2**16 + "</a>" * 2000, f'<a b="{"x" * 3 * 2**20}"/>'], ids=["deep", "long"]
)
def test_xml_that_could_fill_the_memory_is_refused(refusal, workbook, xml):
    assert "damaged" in str(refusal(workbook("", after=xml)))
