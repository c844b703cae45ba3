"""An encoding is asked for where the evidence leaves it open, and only there."""

import pytest

from importer.formats import Limits
from importer.formats.text.encodings import SAMPLE_BYTES

TIE = "sku,name\nA,Zoë\n".encode("cp1252")
POLISH = "sku;name\nA;Łańcuch żeliwny\nB;Śruba z łbem sześciokątnym\nC;Wkręt do płyt gipsowych\n"


def test_a_tie_is_a_question_that_shows_both_readings(read):
    layout, _ = read(TIE)
    assert layout.doubt_option == "encoding"
    assert "'Zoë' in Central European" in layout.doubt


@pytest.mark.parametrize(
    "settled",
    [{"encoding": "cp1252"}, {"usual_encoding": "cp1252"}, {"limits": Limits(encodings=("cp1252",))}],
)
def test_a_person_a_profile_or_the_operator_settles_a_tie(read, settled):
    layout, rows = read(TIE, **settled)
    assert (layout.doubt, rows) == (None, [(2, ["A", "Zoë"])])


def test_level_encodings_that_read_the_file_alike_are_no_tie(read):
    layout, rows = read("sku;name\nA;Größere Hülse\n".encode("cp1252"))
    assert (layout.doubt, rows) == (None, [(2, ["A", "Größere Hülse"])])


def test_encodings_that_differ_only_far_down_are_a_tie(opened):
    top = "sku;name\n" + f"A;Größere Hülse{' ' * 1000}\n" * (SAMPLE_BYTES // 1000)
    with opened(f"{top}B;Muñoz\n".encode("cp1252"), Limits(encodings=("cp1250", "cp1252"))) as table:
        assert "'Muñoz' in Western European" in table.layout.doubt


def test_a_clear_verdict_against_a_profile_is_a_question(read):
    layout, _ = read(POLISH.encode("cp1250"), usual_encoding="cp1252")
    assert layout.doubt_option == "encoding"
    assert "but 'Łańcuch' in Central European" in layout.doubt


@pytest.mark.parametrize(
    ("saved", "usual"), [("utf-8", "cp1252"), ("utf-16", "cp1252"), ("latin2", "latin2")]
)
def test_neither_unicode_nor_a_profiles_rare_encoding_is_a_question(read, saved, usual):
    layout, rows = read(POLISH.encode(saved), usual_encoding=usual)
    assert (layout.doubt, rows[0][1]) == (None, ["A", "Łańcuch żeliwny"])


def page(head, text, encoding):
    return f"<html><head>{head}</head><table><tr><th>sku<tr><td>{text}</table>".encode(encoding)


@pytest.mark.parametrize(
    ("head", "text", "encoding"),
    [
        ("<meta charset=iso-8859-9>", "Şişli’de 5 €", "cp1254"),
        ("<meta charset=tis-620>", "ราคา…", "cp874"),
        ("<meta charset=ks_c_5601-1987>", "똠방각하", "cp949"),
        ("<meta charset=x-sjis>", "①髙橋", "cp932"),
        ("<meta charset=gb2312>", "镕基 €", "gb18030"),
        ("<meta charset=x-cp1251>", "Ёж", "cp1251"),
        ("<meta charset=utf-16le>", "Zoë", "utf-8"),
        ("<!-- <meta charset=windows-1251> --><meta charset=windows-1252>", "Zoë", "cp1252"),
        ("<script>'<meta charset=koi8-r>'</script><meta charset=latin1>", "Zoë", "cp1252"),
        ("<meta name=about content='charset=koi8-r'><meta charset=utf-7><meta charset=l1>", "Zoë", "cp1252"),
    ],
)
def test_a_pages_label_means_what_it_does_to_a_browser(read, head, text, encoding):
    layout, rows = read(page(head, text, encoding))
    assert (layout.doubt, rows) == (None, [(2, [text])])


def test_a_label_that_would_garble_utf_8_is_a_question(read):
    layout, rows = read(page("<meta charset=iso-8859-1>", "Muñoz", "utf-8"))
    assert (layout.doubt_option, rows) == ("encoding", [(2, ["Muñoz"])])
