"""The short cut for the usual spelling must give just what the parser would, damage included."""

from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from importer.formats import Unreadable, xml_stream
from importer.formats.xlsx import fast_path

TEXTS = ["a", "", " b ", "é東", "R&amp;D &amp;lt;", "&amp;copy", "a_x000D_b", "a\nb"]
ODD_TEXTS = ["a\r\nb", "&#65;", "&copy;", "\x01", "\uffff", "]]>", "<![CDATA[</si></row>]]>"]
CELLS = [
    *("><v>12.50</v></c>", ' s="1"><v>45322</v></c>', ' t="b"><v>1</v></c>', ' s="1"/>', ' t="s" />'),
    *(f' t="s"><v>{index}</v></c>' for index in range(8)),
    *(f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>' for text in TEXTS),
]
ODD_CELLS = [
    *(
        "><f>1</f><v>1</v></c>",
        "><v></v></c>",
        "><v>x</v></c>",
        ' t="s"><v>-1</v></c>',
        ' t="s"><v>99</v></c>',
    ),
    *(' s="1" s="1"/>', ' r="A1"><v>1</v></c>', "/></row>", '/><row r="900">', "><is><t>a</t></is></c>"),
    *(f' t="inlineStr"><is><t>{text}</t></is></c>' for text in ODD_TEXTS),
]
HIDDEN = '<row r="800"><c r="A800"><v>1</v></c></row>' * 9
BETWEEN = [
    "\n",
    '<c r="Z1"><v>1</v></c>',
    f"<!--{HIDDEN}-->",
    f"<![CDATA[{HIDDEN}]]>",
    f"<extLst>{HIDDEN}</extLst>",
]


def mostly(common, rare):
    return st.sampled_from([*common * (40 * len(rare) // len(common)), *rare])


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.lists(mostly(CELLS, ODD_CELLS), max_size=3), mostly([""], BETWEEN)),
        min_size=5,
        max_size=12,
    ),
    st.lists(mostly(TEXTS, ODD_TEXTS), min_size=8, max_size=12),
    st.integers(30, 300),
)
def test_it_reads_as_the_parser_does(read, workbook, rows, texts, piece_bytes):
    def line(number, cells, after):
        spelt = "".join(f'<c r="{letter}{number}"{cell}' for letter, cell in zip("ACD", cells, strict=False))
        return f'<row r="{number}" spans="1:4" x14ac:dyDescent="0.25">{spelt}</row>{after}'

    def outcome():
        try:
            return read(data, header_row=1)[1]
        except Unreadable as refusal:
            return str(refusal)

    sheet = "".join(line(number, *row) for number, row in enumerate(rows, 2))
    data = workbook(sheet, strings="".join(f"<si><t>{text}</t></si>" for text in texts), code="d/m/y")
    with patch.object(xml_stream, "_FEED_BYTES", piece_bytes):
        quick = outcome()
        with patch.object(fast_path, "_match_whole_piece", return_value=[]):
            assert quick == outcome()


def test_only_the_first_and_last_pieces_of_a_usual_sheet_are_parsed(cells, workbook):
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>{n - 2}</v></c></row>' for n in range(2, 20_002))
    data = workbook(rows, strings="".join(f"<si><t>R&amp;D {n}</t></si>" for n in range(20_000)))
    start = xml_stream.XmlParser._start
    with patch.object(xml_stream.XmlParser, "_start", autospec=True, side_effect=start) as starts:
        assert cells(data) == {n + 2: [f"R&D {n}"] for n in range(20_000)}
    assert starts.call_count < 10_000
