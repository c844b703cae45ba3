"""A choice of columns is heeded whole, or refused by name."""

import pytest
import sqlalchemy as sa

from importer import Json, Resource, SetupError, Text
from importer.errors import Refused
from importer.mapping.option_parsing import parse_upload_options
from importer.uploads import summary
from tests.support.host import Host

FILE = "Who,Else\nana@example.com,Ana\n"


@pytest.fixture
def host(sqlite_host):
    return sqlite_host


@pytest.mark.parametrize("second", ["Who=name", "Who="])
def test_one_column_for_two_fields_is_refused(second):
    with pytest.raises(Refused, match=r"'Who' cannot .* email"):
        parse_upload_options({"map": ["Who=email", second]})
    assert parse_upload_options({"map": ["Who=email", "Who=email"]}).columns == {"Who": "email"}


@pytest.mark.parametrize("other_name", ["#1", "WHO"])
def test_one_column_under_two_names_for_two_fields_is_a_question(people, other_name):
    upload = people().stage(FILE, reading={"map": {"Who": "email", other_name: "name"}})
    assert [each.message for each in upload.questions] == [
        "The column 'Who' cannot go into both email and name. Choose one, or copy the column in the file."
    ]


def test_a_later_choice_replaces_one_made_under_the_columns_other_name():
    first = parse_upload_options({"map": ["Who=name", "Else=name"]})
    assert parse_upload_options({"map": "#1=email"}, first, ["Who", "Else"]).columns == {
        "Else": "name",
        "#1": "email",
    }


def test_a_position_must_be_one_that_some_row_reaches(people):
    host, rows = people(), "".join(f"p{number}@example.com,P\n" for number in range(300))
    upload = host.stage(f"email,name\n{rows}", reading={"map": "#3=pay"})
    assert summary.message(upload) == "There is no column #3 for Pay: the file has 2 columns."
    assert host.confirm(upload, map="#3=born").status == "mapping"
    host.run(f"email,name\n{rows}z@example.com,Z,5\n", reading={"map": "#3=pay"})
    assert host.sql("SELECT name, pay FROM person WHERE pay > 0") == [("Z", 5)]


def test_a_separator_that_the_file_declares_is_named_in_review(people):
    host = people()
    upload = host.stage("sep=:\nemail:name\nana@example.com:Ana\n")
    assert "&#39;:&#39;-separated text" in host.client().get(f"/imports/uploads/{upload.id}").text


def test_json_fills_an_array_column_with_a_list_of_its_items_and_nothing_else(postgres_url):
    with Host(postgres_url) as host:
        columns = [sa.Column("tags", sa.ARRAY(sa.String(3))), sa.Column("sizes", sa.ARRAY(sa.Numeric(25, 1)))]
        table = host.db.Table("things", sa.Column("id", sa.Integer, primary_key=True), *columns)
        fields = ["id", Json("tags"), Json("sizes")]
        host.mount(Resource("things", table=table, key=["id"], fields=fields, modes=["upsert"]))
        bad = ['"""red""";', '{"a": 1};', '["green"];', "[1];", ";[1.25]", ';["1"]', ";[1, [2]]", ";[true]"]
        lines = ['["red", null];[12345678901234567890.5, 2]', *bad]
        file = "id;tags;sizes\n" + "".join(f"{id};{line}\n" for id, line in enumerate(lines, 1))
        assert host.run(file).counts["invalid"] == len(bad)
        assert host.sql("SELECT CAST(tags AS TEXT), CAST(sizes AS TEXT) FROM things") == [
            ("{red,NULL}", "{12345678901234567890.5,2.0}")
        ]
        assert host.run(file).counts["unchanged"] == 1
        with pytest.raises(SetupError, match="Declare it as List"):
            Text("tags").fit(table.c.tags, "postgresql")
