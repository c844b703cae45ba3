from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from importer.formats import DATE, ERROR, NUMBER
from importer.formats.cells import SHORT_DATE
from importer.formats.number_formats import builtin_format, converter_for


@pytest.mark.parametrize(
    ("stored", "code", "cell"),
    [
        ("42.0", "General", [NUMBER, "42"]),
        ("274.65999999999997", "0.00", [NUMBER, "274.66"]),
        ("4.006381333931E+12", "0.00E+00", [NUMBER, "4006381333931"]),
        ("12345678901234567891", "0", [NUMBER, "12345678901234567891"]),
        ("-9007199254740993", "0", [NUMBER, "-9007199254740993"]),
        ("1.5E-7", "General", [NUMBER, "0.00000015"]),
        ("1234.5", '#,##0.00 "days";[Red]-0', [NUMBER, "1234.5", "", "days"]),
        ("0.15", "0%", [NUMBER, "15%"]),
        ("501", "00000", [NUMBER, "00501"]),
        ("1234567", "00000", [NUMBER, "1234567"]),
        ("1.5", "00000", [NUMBER, "1.5"]),
        ("5011234", "00000\\-0000", "00501-1234"),
        ("5011234", "[<=99999]00000;00000-0000", "00501-1234"),
        ("612345678", '0#" "##" "##" "##" "##', "06 12 34 56 78"),
        ("7", '"SKU-"000', "SKU-007"),
        ("45322", "[$-409]d-mmm-yy;@", [DATE, "2024-01-31"]),
        ("45322.395833333333", "dd/mm/yyyy", [DATE, "2024-01-31 09:30:00"]),
        ("45355", "d-mmm", [DATE, "2024-03-04", SHORT_DATE]),
        ("37500", "mmm-yy", [DATE, "2002-09-01", SHORT_DATE]),
        ("60", "yyyy-mm-dd", [NUMBER, "60"]),
        ("99999999", "yyyy-mm-dd", [NUMBER, "99999999"]),
        ("0.395833333333", "h:mm AM/PM", "09:30:00"),
        ("1.5", "[h]:mm", "36:00:00"),
        ("775550100", "\\0#########", [NUMBER, "0775550100"]),
        ("775550100", '"0"0', [NUMBER, "0775550100"]),
        ("775550100", '"00"General', [NUMBER, "00775550100"]),
        ("775550100", '"+44 "0', "+44 775550100"),
        ("5", '0 "m2"', [NUMBER, "5", "", "m2"]),
        ("5", '"Q1: "0', [NUMBER, "5", "", "Q1"]),
        ("5", '0;-0;"0"', [NUMBER, "5"]),
        ("5", '"$"0', [NUMBER, "5", "", "$"]),
        ("15000", "#,##0.00 USD", [NUMBER, "15000", "", "USD"]),
        ("15000", "0 days", [NUMBER, "15000", "", "days"]),
        ("45322", "yyyy-mm-dd 00:00:00", [DATE, "2024-01-31"]),
        ("0.000706018518518", "mm:ss.00", "00:01:01"),
        ("NaN", "General", [ERROR, "#NUM!"]),
    ],
)
def test_a_number_is_read_through_its_format(read, workbook, stored, code, cell):
    assert read(workbook(f'<row><c s="1"><v>{stored}</v></c></row>', code=code))[1] == [(2, [cell])]


def test_built_in_formats_are_read_as_openpyxl_spells_them():
    for number, code in BUILTIN_FORMATS.items():
        ours, theirs = (converter_for(each, False) for each in (builtin_format(number), code))
        assert [ours(text) for text in ("7", "0.5", "45322.25")] == [
            theirs(text) for text in ("7", "0.5", "45322.25")
        ], code


@given(st.floats(1, 59.99) | st.floats(61, 2_900_000), st.booleans())
def test_days_are_counted_as_openpyxl_counts_them(days, from_1904):
    _, text = converter_for("y-m-d", from_1904)(repr(days))
    assert datetime.fromisoformat(text) == from_excel(days, MAC_EPOCH if from_1904 else WINDOWS_EPOCH)
