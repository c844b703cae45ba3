"""Each catalogue has every sentence of the code, and can be filled in as the English can."""

import re
from gettext import c2py
from string import Formatter

import pytest

from importer.i18n.languages import language_codes
from tools import catalogues

each_catalogue = pytest.mark.parametrize("code", language_codes()[1:])


@pytest.fixture(scope="module")
def english():
    return catalogues.sentences()


def placeholders(template):
    return {part[1:] for part in Formatter().parse(template) if part[1] not in (None, "noun")}


def tags(template):
    return re.findall(r"<[^>]*>", template)


def test_four_languages_are_shipped():
    assert {"de", "es", "fr", "ja"} <= set(language_codes())


@each_catalogue
def test_it_is_whole(code, english):
    stored = catalogues.read(code)
    fresh = catalogues.updated(stored, english)
    assert {each.id for each in stored} == {each.id for each in fresh}, "Run 'make catalogues'."
    assert catalogues.untranslated(stored) == []
    assert {len(each.string) for each in stored if each.pluralizable} == {stored.num_plurals}


@each_catalogue
def test_it_keeps_placeholders_and_tags(code):
    catalog, faults = catalogues.read(code), []
    form_of = c2py(catalog.plural_expr)
    for_many = {form_of(count) for count in range(2, 200)}
    for entry in list(catalog)[1:]:
        one, other = entry.id if entry.pluralizable else (entry.id, entry.id)
        for at, form in enumerate(entry.string if entry.pluralizable else [entry.string]):
            allowed, needed = placeholders(one) | placeholders(other), placeholders(other)
            if entry.pluralizable and at not in for_many:  # "the row" may stand for "the 1 row"
                needed = {each for each in needed if each[0] != "count"}
            fits = needed <= placeholders(form) <= allowed and ("{noun}" in other or "{noun}" not in form)
            opened = "".join(tags(form))
            if form and not (fits and sorted(tags(form)) == sorted(tags(other)) and _is_balanced(opened)):
                faults.append(f"{other} -> {form}")
    assert faults == []


def _is_balanced(tags):
    while (shorter := re.sub(r"<(\w+)></\1>", "", tags)) != tags:
        tags = shorter
    return not tags


def test_updating_keeps_translations_and_drops_what_is_gone(tmp_path, monkeypatch):
    german = catalogues.read("de")
    monkeypatch.setattr(catalogues, "FOLDER", tmp_path)
    catalogues.write(catalogues.updated(german, {"Save": ("Save",), "Brand new": ("Brand new",)}))
    assert {each.id: each.string for each in catalogues.read("de") if each.id} == {
        "Save": "Speichern",
        "Brand new": "",
    }
    catalogues.write(
        catalogues.updated(catalogues.read("pl"), {"{count} row": ("{count} row", "{count} rows")})
    )
    polish = catalogues.read("pl")
    assert (catalogues.untranslated(polish), polish.num_plurals > 2) == (["{count} row"], True)
