import json
import sqlite3
from contextlib import closing

import pytest

from importer import Lookup
from importer.standalone.toml import FIELD_OPTIONS, FIELD_TYPES, constructor_keywords, read_resources

SCHEMA = """
CREATE TABLE countries (id INTEGER PRIMARY KEY, code TEXT UNIQUE);
INSERT INTO countries VALUES (1, 'PT'), (2, 'CH');
CREATE TABLE cities (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, contact TEXT, population INTEGER,
    country_id INTEGER REFERENCES countries (id), survey INTEGER, owner TEXT, added_by TEXT, note TEXT,
    deleted_at TEXT
);
"""
CITIES = '[cities]\nfields = ["name", "contact", "population"]\n'


@pytest.fixture
def shop(tmp_path, cli):
    """Run a command on a database of cities, with the given text as resources.toml."""
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as connection:
        connection.executescript(SCHEMA)

        def run(toml, *arguments, **environ):
            (tmp_path / "resources.toml").write_text(toml, encoding="utf-8-sig")
            defaults = {"DATABASE_URL": "sqlite:///shop.db", "IMPORTER_RESOURCES": "resources.toml"}
            return cli(*arguments, **defaults | environ)

        run.query = lambda sql: connection.execute(sql).fetchall()
        yield run


def test_overrides_lookups_parameters_and_variables_reach_the_table(shop, tmp_path):
    toml = """
        [places]
        table = "cities"
        key = ["name"]
        fields = ["name", "contact", "population", "country"]
        scope = { owner = "$tenant", survey = "$param.year", deleted_at = "$null" }
        defaults = { added_by = "$actor", note = "$$5" }
        field.contact = { type = "email", aliases = ["mail"] }
        field.population = { minimum = 1 }
        field.country = { type = "lookup", by = "code", scope = {} }
        param.year = { type = "integer" }
    """
    file = tmp_path / "cities.csv"
    file.write_text("name,mail,population,country\nZürich,Info@Example.com,400000,ch\nAtlantis,,0,PT\n")
    flags = ["--json", "--allow-invalid", "--param", "year=2024", "--tenant", "acme", "--actor", "ana"]
    result = shop(toml, "run", "places", file, *flags)
    assert json.loads(result.stdout)["counts"]["invalid"] == 1
    assert shop.query("SELECT * FROM cities") == [
        (1, "Zürich", "info@example.com", 400000, 2, 2024, "acme", "ana", "$5", None)
    ]
    assert shop.query("SELECT name FROM sqlite_master WHERE name LIKE 'sample%'") == []


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("", "It has no resources"),
        ("[cities\n", "not valid TOML"),
        ('table = "cities"', "table is not under a resource's heading"),
        ("[cities]", "[cities] fields is missing"),
        (CITIES + 'keys = ["name"]', "[cities] keys is not an option here. Did you mean key?"),
        (CITIES + 'atomic = "false"', "[cities] atomic must be true or false"),
        (CITIES + "chunk_size = true", "[cities] chunk_size must be a whole number"),
        (CITIES + "chunk_size = 0", "[cities] chunk_size is 0"),
        (CITIES + 'modes = ["merge"]', "[cities] modes is"),
        (CITIES + 'key = ["id"]', "[cities] key names 'id'"),
        (CITIES + 'table = "towns"', "[cities] "),
        (CITIES + 'record_url = "/cities"', "[cities] record_url must contain {id}"),
        (CITIES + 'scope = { owner = "$param.x" }', "[cities] scope.owner cannot be '$param.x'"),
        (CITIES + 'field = { name = "text" }', "[cities] field must be headings"),
        (CITIES + "[cities.field.contcat]", "Did you mean contact?"),
        (CITIES + '[cities.field.contact]\ntype = "emial"', "[cities.field.contact] type cannot be 'emial'"),
        (CITIES + '[cities.field.contact]\ntype = "email"\nscale = 2', "[cities.field.contact] scale is not"),
        (CITIES + '[cities.field.contact]\ntype = "lookup"', "[cities.field.contact] by is missing"),
        (CITIES + '[cities.field.name]\ntype = "text"\npattern = "("', "[cities.field.name] "),
        (CITIES + "[cities.field.name]\naliases = [1]", "[cities.field.name] aliases must be a list"),
        (CITIES + "[cities.field.name]\nminimum = 1", "minimum"),
        (CITIES + '[cities.param.year]\nfill = "survey"', "[cities.param.year] fill is not an option"),
        ('[cities]\nfields = ["name", "mayor"]', "[cities] fields names 'mayor'"),
        ('[cities]\nfields = ["contact"]', "[cities] cities requires name"),
    ],
)
def test_a_mistake_is_reported_by_file_and_key(shop, toml, message):
    result = shop(toml, "run", "cities", "resources.toml", "--json")
    summary = json.loads(result.stdout)
    assert (result.exit_code, summary["id"]) == (1, None)
    assert summary["message"].startswith("resources.toml: ")
    assert message in summary["message"]


def test_every_plain_field_option_can_be_written_in_toml():
    keywords = {
        name for field_class in [*FIELD_TYPES.values(), Lookup] for name in constructor_keywords(field_class)
    }
    assert keywords - {"validators", "model"} == FIELD_OPTIONS.keys()


def test_a_record_url_quotes_the_id(tmp_path):
    (tmp_path / "r.toml").write_text(CITIES + 'record_url = "https://example.com/cities/{id}"')
    [cities] = read_resources(tmp_path / "r.toml")
    assert cities.record_url("a/b") == "https://example.com/cities/a%2Fb"


def test_scaffold_works_while_the_file_is_empty_and_its_output_imports(shop, tmp_path):
    toml = shop("", "scaffold", "cities").stdout
    assert shop.query("SELECT name FROM sqlite_master WHERE name LIKE 'importer%'") == []
    (tmp_path / "cities.csv").write_text("name,country\nPorto,PT\n")
    assert shop(toml, "run", "cities", "cities.csv").exit_code == 0
    assert shop.query("SELECT name, country_id FROM cities") == [("Porto", 1)]


def test_resources_can_come_from_a_module_in_the_current_folder(shop, tmp_path):
    (tmp_path / "city_imports.py").write_text(
        "from importer import Resource\nresources = [Resource('cities', table='cities', fields=['name'])]"
    )
    (tmp_path / "cities.csv").write_text("name\nPorto\n")
    shop("", "run", "cities", "cities.csv", IMPORTER_RESOURCES="city_imports:resources")
    assert shop.query("SELECT name FROM cities") == [("Porto",)]
