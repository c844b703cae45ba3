"""A host that has Flask-Babel, and labels of its own in two languages."""

import contextvars
import html
import io

import pytest
from babel.messages import Catalog
from babel.messages.mofile import write_mo
from flask import has_request_context, request
from flask_babel import Babel, LazyString, get_locale, lazy_gettext
from jinja2 import ChoiceLoader, DictLoader

from importer import Choice, Integer, Resource, Text
from importer.resources.fingerprint import declaration_of
from importer.web.pages import mapping_form
from tests.support.host import ANA

GERMAN = {
    "Goods": "Waren",
    "Code": "Artikelnummer",
    "Stock": "Bestand",
    "Big": "Groß",
    "Count them": "Zählen",
}
LAYOUT = """<title>{% block title %}{% endblock %}</title>{% block head %}{% endblock %}
    Host: {{ _("Goods") }} {% trans %}Dashboard{% endtrans %} {{ config.get("N", 1234) | numberformat }}
    {% block content %}{% endblock %}"""


def goods():
    _ = lazy_gettext
    fields = [
        Text("sku", label=_("Code"), required=True),
        Integer("stock", label=_("Stock"), help=_("Count them")),
        Choice("size", {"b": _("Big")}, label=LazyString(lambda: request.args.get("x", "Größe"))),
    ]
    return Resource("goods", table="goods", label=_("Goods"), fields=fields)


@pytest.fixture
def shop(sqlite_host, tmp_path):
    catalog, app = Catalog("de"), sqlite_host.app
    for english, german in GERMAN.items():
        catalog.add(english, german)
    (folder := tmp_path / "de" / "LC_MESSAGES").mkdir(parents=True)
    with (folder / "messages.mo").open("wb") as file:
        write_mo(file, catalog)
    app.config.update(BABEL_TRANSLATION_DIRECTORIES=str(tmp_path), WTF_CSRF_ENABLED=False)
    Babel(app, locale_selector=lambda: request.headers.get("X-Lang", "en") if has_request_context() else "de")
    app.jinja_env.loader = ChoiceLoader([DictLoader({"own.html": LAYOUT}), app.jinja_env.loader])
    sqlite_host.sql("CREATE TABLE goods (id INTEGER PRIMARY KEY, sku TEXT, stock INTEGER, size TEXT)")
    sqlite_host.jinja_before = jinja_of(app)
    return sqlite_host.mount(goods(), locale=get_locale, layout="own.html")


def jinja_of(app):
    environment = app.jinja_env
    own = {name: each for name, each in environment.globals.items() if not name.startswith("importer_")}
    return own, dict(environment.filters), dict(environment.extensions), environment.finalize


def page(shop, path, lang):
    return html.unescape(shop.client().get(f"/imports{path}", headers={"X-Lang": lang}).text)


def test_the_hosts_translations_and_ours_share_a_page_and_do_not_mix(shop):
    german = page(shop, "/resources/goods", "de")
    assert "Host: Waren Dashboard 1.234" in german
    assert all(
        each in german for each in ('class="importer" lang="de"', "In Waren hochladen", "Zählen", "Größe")
    )
    assert "Host: Goods Dashboard 1,234" in (english := page(shop, "/resources/goods", "en"))
    assert "Upload to Goods" in english
    assert jinja_of(shop.app) == shop.jinja_before


def test_a_stored_problem_has_each_readers_label(shop):
    shop.stage("Code,Stock,Size\n,many,Big\nA,1,Big\n")  # as a worker, for whom this host's Babel says German
    assert "Artikelnummer ist erforderlich." in page(shop, "/uploads/1", "de")
    assert "Bestand: 'many' ist keine" in page(shop, "/uploads/1/errors.csv", "de")
    assert "Code is required." in (english := page(shop, "/uploads/1", "en"))
    assert "Import 1 good<" in english
    assert "Code is required." in page(shop, "/api/bulk_uploads/1/rows", "de")


def test_english_shows_the_hosts_english_whatever_its_source_is(sqlite_host):
    label = LazyString(lambda: "Amount" if has_request_context() else "Menge")
    sqlite_host.mount(Resource("goods", handler=print, fields=["sku", Text("n", label=label, required=True)]))
    sqlite_host.stage("sku,Menge\nA,\n")
    assert "Amount is required." in page(sqlite_host, "/uploads/1", "en")


def test_files_and_the_fingerprint_do_not_depend_on_who_reads(shop):
    binding = shop.services.binding_for_actor("goods", ANA)
    with shop.app.test_request_context(headers={"X-Lang": "de"}):
        declared_in_german = goods()
        assert declaration_of(binding) == contextvars.Context().run(declaration_of, binding)
    assert [each.label for each in declared_in_german.fields] == ["Code", "Stock", "Size"]
    assert declared_in_german.fields[2].options == ["Big"]
    assert page(shop, "/resources/goods/template.csv", "de").strip("\ufeff\r\n") == "Code,Stock,Size"
    file = (io.BytesIO(b"Code,Bestand,Size\nA,1,Big\n"), "goods.csv")
    shop.client().post("/imports/resources/goods", headers={"X-Lang": "de"}, data={"file": file})
    assert shop.work(shop.services.load_upload(1)).mapping.sources == {"sku": [0], "size": [2]}


def test_a_field_can_be_typed_as_its_page_names_it(shop):
    with shop.app.test_request_context(
        "/imports/", headers={"X-Lang": "de"}, data={"typed-1": "bestand", "typed-2": "Code"}
    ):
        assert mapping_form._typed_columns(shop.services.binding_for_actor("goods", ANA)) == (
            {"1": "stock", "2": "sku"},
            {},
        )
