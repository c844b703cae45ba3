import pytest

from importer.fields import Email, Text
from importer.mapping.column_matching import Matches, header_scorer, match_columns
from importer.pipeline.stray_lines import is_total
from importer.text import closest_spellings, fold

FIELDS = [Email("email", aliases=["mail"]), Text("name"), Text("address_line_2"), Text("city", label="Città")]


def matched(*headers, fields=FIELDS):
    return match_columns(dict(enumerate(headers)), fields)


def test_folding_keeps_other_scripts_apart():
    assert fold(" Straße_Nº 1 ") == fold("STRASSE no.1")
    assert fold("Łódź") == "lodz"
    assert len({fold(word) for word in ("名前", "住所", "काम", "कम", "Имя", "")}) == 6


def test_names_labels_and_aliases_match_in_any_spelling():
    assert matched(" E-mail ", "", "CITTA", "#") == Matches({0: "email", 2: "city"}, {}, {})
    assert header_scorer(FIELDS)(["Mail", "email", "NAME", "shelf", ""]) == 2


def test_two_columns_for_one_field_are_contested():
    assert matched("email", "Mail", "emial") == Matches({}, {}, {"email": [0, 1]})


def test_a_near_match_is_suggested_only_when_it_is_alone():
    assert matched("Email address", "nmae", "shelf").suggested == {0: "email", 1: "name"}
    assert matched("First name", "Last name", "Address line 3").suggested == {}
    assert matched("City name").suggested == {}


def test_fields_that_fold_alike_match_by_their_own_spelling():
    fields = [Text("price"), Text("share", label="Price %"), Text("number", aliases=["#", "price"])]
    assert matched("Price", "price %", "#", fields=fields).exact == {0: "price", 1: "share", 2: "number"}


def test_nearest():
    assert closest_spellings("manger", ["Viewer", "Manager", "Member"]) == ["Manager"]
    assert closest_spellings("zzz", ["Viewer"]) == []


@pytest.mark.parametrize(
    "label", ["Total", "Grand total:", "SUM", "Summe", "Totaal", "Total (2 items)", "合計"]
)
def test_a_row_labelled_as_a_total(label):
    assert is_total([label, "5"])


@pytest.mark.parametrize(
    "cells", [["Total Fitness", "5"], ["TOTAL-1", "5"], ["A", "Total"], ["Suma", "suma@example.com"], [""]]
)
def test_a_row_that_only_sounds_like_a_total(cells):
    assert not is_total(cells)
