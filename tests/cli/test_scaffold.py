import tomllib
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.commands import run_sql
from tests.support.workbooks import workbook


@pytest.fixture
def scaffold(cli, database_url):
    """Create tables, and keep the TOML for some of them where `load` finds it."""
    counters = {"sqlite": "INTEGER PRIMARY KEY", "mysql": "INTEGER PRIMARY KEY AUTO_INCREMENT"}
    counter = counters.get(sa.make_url(database_url).get_backend_name(), "SERIAL PRIMARY KEY")

    def scaffold(schema, *tables):
        run_sql(database_url, *schema.replace("COUNTER", counter).split(";"))
        result = cli("scaffold", *tables, DATABASE_URL=database_url)
        assert result.exit_code == 0, result.stderr
        Path("resources.toml").write_bytes(result.stdout_bytes)
        return tomllib.loads(result.stdout)

    return scaffold


@pytest.fixture
def load(run, database_url):
    def load(*arguments):
        summary = run(*arguments, DATABASE_URL=database_url, IMPORTER_RESOURCES="resources.toml")
        assert summary["exit"] == 0, summary["message"]

    return load


def test_keys_come_from_unique_indexes_and_lookups_from_foreign_keys(scaffold, load, database_url):
    schema = """
        CREATE TABLE teams (id COUNTER, motto TEXT, name VARCHAR(50) NOT NULL UNIQUE);
        CREATE TABLE people (
            id COUNTER, badge INTEGER UNIQUE, email VARCHAR(100) NOT NULL, born DATE, pay NUMERIC(8, 2),
            active BOOLEAN NOT NULL DEFAULT TRUE, team_id INTEGER REFERENCES teams (id),
            manager_id INTEGER REFERENCES people (id), twice INTEGER GENERATED ALWAYS AS (badge * 2) STORED);
        CREATE UNIQUE INDEX people_email ON people (email)"""
    people = scaffold(schema, "teams", "people")["people"]
    assert people["key"] == ["email"]
    assert people["fields"] == ["badge", "email", "born", "pay", "active", "team", "manager"]
    assert people["field"]["team"] == {"type": "lookup", "by": "name"}
    load("teams", "name\nRed\n")
    load("people", "email,badge,team,manager\nBo@example.com,4,red,ana@example.com\nana@example.com,,,\n")
    load("people", "email,badge\nbo@example.com,5\n", "--mode", "update")
    joined = """SELECT p.email, p.twice, t.name, m.email FROM people p
        JOIN teams t ON t.id = p.team_id JOIN people m ON m.id = p.manager_id"""
    assert run_sql(database_url, joined) == [("bo@example.com", 10, "Red", "ana@example.com")]


def test_a_joining_table_is_keyed_by_its_lookups(scaffold, load, database_url):
    schema = """
        CREATE TABLE tags (id COUNTER, name TEXT UNIQUE);
        CREATE TABLE countries (code CHAR(2) PRIMARY KEY);
        CREATE TABLE tagged (tag INTEGER REFERENCES tags (id), country CHAR(2) REFERENCES countries (code),
            PRIMARY KEY (tag, country));
        INSERT INTO tags (name) VALUES ('sunny'); INSERT INTO countries VALUES ('PT')"""
    assert scaffold(schema, "tagged")["tagged"]["key"] == ["tag", "country"]
    load("tagged", "tag,country\nSunny,PT\nsunny,PT\n")
    assert run_sql(database_url, "SELECT * FROM tagged") == [(1, "PT")]


def test_awkward_names_and_no_key_still_give_working_toml(scaffold, load, database_url):
    schema = 'CREATE TABLE "Order Lines" ("Größe ""EU""" TEXT, "e-mail" TEXT, "select" INTEGER, "a.b" TEXT)'
    assert "key" not in scaffold(schema, "Order Lines")["Order_Lines"]
    load("Order_Lines", '"Größe ""EU""",e-mail,select,a.b\n42,A@example.com,1,x\n')
    assert run_sql(database_url, 'SELECT * FROM "Order Lines"') == [("42", "a@example.com", 1, "x")]


def test_a_required_column_that_no_field_reads_leaves_update_alone(scaffold, load, database_url):
    binary, value = ("BYTEA", "'a'") if database_url.startswith("postgresql") else ("BLOB", "x'00'")
    schema = f"""CREATE TABLE photos (code TEXT PRIMARY KEY, title TEXT, image {binary} NOT NULL);
        INSERT INTO photos VALUES ('a', 'Old', {value})"""
    assert scaffold(schema, "photos")["photos"]["modes"] == ["update"]
    assert '# "image" is left out' in Path("resources.toml").read_text()
    load("photos", "code,title\na,New\n")
    assert run_sql(database_url, "SELECT title FROM photos") == [("New",)]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_postgresqls_own_types_in_a_schema(scaffold, load, database_url):
    schema = """CREATE SCHEMA shop; CREATE TYPE size AS ENUM ('s', 'm');
        CREATE TABLE shop.items (id UUID PRIMARY KEY DEFAULT gen_random_uuid(), sku TEXT NOT NULL UNIQUE,
            size size, extra JSONB, seen TIMESTAMPTZ NOT NULL DEFAULT now())"""
    assert scaffold(schema, "shop.items")["shop_items"]["fields"] == ["sku", "size", "extra", "seen"]
    load("shop_items", 'sku,size,extra\nA,M,"{""a"": 1}"\n')
    assert run_sql(database_url, "SELECT sku, size, extra FROM shop.items") == [("A", "m", {"a": 1})]


def test_it_changes_nothing_and_prints_nothing_for_a_wrong_name(cli, tmp_path):
    url = f"sqlite:///{tmp_path / 'shop.db'}"
    run_sql(url, "CREATE TABLE cities (name TEXT)")
    result = cli("scaffold", "cities", "citys", DATABASE_URL=url)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Did you mean 'cities'?" in result.stderr
    assert run_sql(url, "SELECT name FROM sqlite_master") == [("cities",)]
    assert cli("scaffold").exit_code == 2


PLACES = """
    CREATE TABLE countries (id COUNTER, size INTEGER);
    CREATE TABLE cities (id COUNTER, name TEXT, country_id INTEGER REFERENCES countries (id))"""


def test_a_foreign_key_whose_ids_would_change_is_warned_of(scaffold, cli, database_url):
    scaffold(PLACES, "countries", "cities")
    assert "--keep-ids" in Path("resources.toml").read_text()
    assert "cities.country_id takes the ids" in cli("scaffold", "cities", DATABASE_URL=database_url).stderr


def test_kept_ids_put_each_city_in_its_own_country(scaffold, load, database_url):
    assert scaffold(PLACES, "countries", "cities", "--keep-ids")["cities"]["key"] == ["id"]
    assert "#" not in Path("resources.toml").read_text()
    load("countries", "id,size\n2,20\n1,10\n")
    load("cities", "id,name,country_id\n7,Oslo,2\n")
    joined = "SELECT cities.id, size FROM cities JOIN countries ON countries.id = country_id"
    assert run_sql(database_url, joined) == [(7, 20)]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.parametrize("unique", ["", "UNIQUE"])
def test_columns_that_a_trigger_fills_need_no_value(scaffold, load, database_url, unique):
    run_sql(
        database_url,
        """CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF NEW.title = '' THEN RETURN NULL; END IF;
            NEW.slug := lower(NEW.title); NEW.words = to_tsvector(NEW.title); RETURN NEW; END $$""",
    )
    schema = f"""
        CREATE TABLE posts (
            id COUNTER, slug TEXT NOT NULL {unique}, title TEXT NOT NULL {unique}, words TSVECTOR NOT NULL);
        CREATE TRIGGER fill BEFORE INSERT ON posts FOR EACH ROW EXECUTE FUNCTION fill()"""
    assert scaffold(schema, "posts")["posts"]["field"] == {"slug": {"required": False}}
    load("posts", "title\nHello\n")
    assert run_sql(database_url, "SELECT slug FROM posts") == [("hello",)]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_an_array_column_is_among_the_fields_and_takes_a_list(scaffold, load, database_url):
    shirts = scaffold("CREATE TABLE shirts (sku TEXT PRIMARY KEY, sizes INTEGER[], prints BYTEA[])", "shirts")
    assert shirts["shirts"]["fields"] == ["sku", "sizes"]
    load("shirts", 'sku,sizes\nA,"38, 40"\n')
    assert run_sql(database_url, "SELECT sizes FROM shirts") == [([38, 40],)]


def test_a_bundle_ties_its_tables_by_source_ids(scaffold, load, database_url):
    schema = """
        CREATE TABLE firms (id COUNTER, name VARCHAR(50) NOT NULL);
        CREATE TABLE tags (id COUNTER, name VARCHAR(50));
        CREATE TABLE firm_tags (firm_id INTEGER, tag_id INTEGER, PRIMARY KEY (firm_id, tag_id),
            FOREIGN KEY (firm_id) REFERENCES firms (id), FOREIGN KEY (tag_id) REFERENCES tags (id));
        INSERT INTO firms (name) VALUES ('Here before')"""
    drafted = scaffold(schema, "--bundle", "firm_tags", "firms", "tags")
    assert drafted["workbook"]["parts"] == {"Firm tags": "firm_tags", "Firms": "firms", "Tags": "tags"}
    sheets = {
        "firm_tags": [["firm_id", "tag_id"], [1, 9]],
        "firms": [["id", "name"], [1, "Anvils"]],
        "tags": [["id", "name"], [9, "Red"]],
    }
    load("workbook", workbook(**sheets))
    load("workbook", workbook(**sheets | {"firms": [["id", "name"], [1, "Anvils Ltd"]]}))
    joined = (
        "SELECT f.name, t.name FROM firm_tags JOIN firms f ON f.id = firm_id JOIN tags t ON t.id = tag_id"
    )
    assert run_sql(database_url, joined) == [("Anvils Ltd", "Red")]
