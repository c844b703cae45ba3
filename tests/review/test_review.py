import pytest

from importer.db.row_types import PAST_LAST_ROW
from importer.errors import Conflict, Refused
from importer.review import edits
from importer.review import rows as shown_rows
from importer.review.edits import Review
from importer.review.queries import Selection
from importer.uploads import actions
from importer.uploads.revisions import Seen
from tests.support.host import ANA, counts


@pytest.fixture(params=["at once", "as a job"])
def either_way(request, monkeypatch):
    if request.param == "as a job":
        monkeypatch.setattr(edits, "INLINE_ROWS", 1)


def group(upload, value):
    return next(each for each in upload.tally.groups if each.value == value)


def test_problems_are_grouped_largest_first_and_mended_at_one_go(people, either_way):
    host = people()
    roles = ["Manger"] * 4 + ["?"] * 3 + ["boss"] * 2
    upload = host.stage(
        "email,name,role\n" + "".join(f"p{n}@x.com,P,{role}\n" for n, role in enumerate(roles))
    )
    assert [(each.count, each.value) for each in upload.tally.groups] == [
        (4, "Manger"),
        (3, "?"),
        (2, "boss"),
    ]
    assert [
        row.number for row in shown_rows.page(host.services, upload, Selection(group=group(upload, "?"))).rows
    ] == [6, 7, 8]
    for value, action in [("Manger", "replace"), ("?", "clear"), ("boss", "leave_out")]:
        host.review(upload).fix_group(group(upload, value).id, action, group(upload, value).suggestion)
        upload = host.work(upload)
    assert upload.tally.groups == []
    upload = host.accept(upload, allow_invalid=False)
    assert (upload.counts["created"], upload.counts["skipped"], upload.counts["failed"]) == (7, 2, 0)
    assert host.sql("SELECT role, count(*) FROM person GROUP BY role ORDER BY role") == [
        ("manager", 4),
        ("member", 3),
    ]


def test_many_different_values_of_one_cause_make_one_group(people):
    host = people()
    teams = ["Twice", "Twice", *(f"T{number}" for number in range(20))]
    upload = host.stage(
        "email,name,team\n" + "".join(f"p{n}@x.com,P,{team}\n" for n, team in enumerate(teams))
    )
    assert [(each.value, each.count) for each in upload.tally.groups] == [(None, 20), ("Twice", 2)]
    host.review(upload).fix_group(group(upload, None).id, "clear")
    assert list(host.rows(upload, "invalid")) == [2, 3]


def test_an_edit_moves_the_verdicts_of_both_keys_and_can_be_restored(people):
    host = people()
    upload = host.stage("email,name\na@x.com,1\na@x.com,2\nb@x.com,3\n")
    host.review(upload).edit_cell(2, 0, "b@x.com")
    rows = host.rows(upload)
    assert [row.repeats for row in rows.values()] == [None, None, 2]
    assert (rows[2].cells[0], rows[2].originals) == ("b@x.com", {0: "a@x.com"})
    host.review(upload).edit_cell(2, 0, None)
    assert [(row.repeats, row.originals) for row in host.rows(upload).values()] == [
        (None, {}),
        (2, {}),
        (None, {}),
    ]


def test_first_or_last_wins_among_the_rows_left_in(people, either_way):
    host = people()
    upload = host.stage("email,name\na@x.com,1\na@x.com,2\na@x.com,3\n")
    host.review(upload).choose(last_wins=True)
    host.review(host.work(upload)).leave_out([4])
    assert list(host.rows(upload, "valid")) == [3]
    host.review(upload).bring_all_back()
    host.accept(host.work(upload))
    assert host.sql("SELECT name FROM person") == [("3",)]


def test_a_total_row_can_be_kept_and_stray_cells_cleared(people, either_way):
    host = people(key=["name"], fields=["name", "email"])
    upload = host.stage("name,email\nAna,a,stray\nTotal,5\n")
    host.review(upload).choose(keep_total=True)
    upload = host.work(upload)
    host.review(upload).fix_group(upload.tally.groups[0].id, "clear")
    assert counts(host.work(upload)) == {"total": 2, "valid": 2}


def test_edits_survive_a_change_of_mapping(people):
    host = people()
    upload = host.stage("email,name,nick\nbad,Ana,An\n")
    host.review(upload).edit_cell(2, 0, "a@x.com")
    upload.reading.columns = {"nick": "name", "name": ""}
    actions.choose_reading(host.services, upload, ANA, upload.reading)
    host.accept(host.work(upload))
    assert host.sql("SELECT email, name FROM person") == [("a@x.com", "An")]


def test_accept_and_edits_apply_only_to_the_revision_seen(people):
    host = people()
    seen = host.stage("email,name\na@x.com,Ana\n")
    host.review(seen).edit_cell(2, 1, "Other")
    with pytest.raises(Conflict, match="has changed"):
        actions.accept(host.services, seen, ANA, seen=Seen(seen.revision))
    with pytest.raises(Conflict, match="has changed"):
        Review(host.services, seen, ANA, Seen(seen.revision)).leave_out([2])
    host.accept(seen, seen=Seen(seen.revision + 1))
    with pytest.raises(Conflict, match="no longer in review"):
        host.review(seen).edit_cell(2, 1, "Late")


def test_a_change_that_makes_no_sense_is_refused_and_changes_nothing(people):
    host = people()
    upload = host.stage("email,name\na@x.com,\n")
    required = upload.tally.groups[0].id
    for change, arguments in [
        ("edit_cell", (3, 0, "x")),
        ("edit_cell", (2**40, 0, "x")),
        ("edit_cell", (2, -1, "x")),
        ("edit_cell", (2, 0, "x" * 100_001)),
        ("leave_out", ([],)),
        ("fix_group", ("unknown", "clear")),
        ("fix_group", (required, "clear")),
        ("fix_group", (required, "replace", " ")),
    ]:
        with pytest.raises(Refused):
            getattr(host.review(upload), change)(*arguments)
    with pytest.raises(Refused, match="cannot be cleared"):
        host.review(upload).choose(blanks_clear=["name"])
    assert host.services.load_upload(upload.id).revision == upload.revision


def test_paging_and_searching(people):
    host = people()
    names = ["Ana", "100%", "Émile", 'a"b', "ana", "Bo", "Cy"]
    quoted = (name.replace('"', '""') for name in names)
    upload = host.stage("email,name\n" + "".join(f'p{n}@x.com,"{name}"\n' for n, name in enumerate(quoted)))

    def page(search="", **window):
        found = shown_rows.page(host.services, upload, Selection("valid", search=search), limit=3, **window)
        return found.has_previous, [row.number for row in found.rows], found.has_next

    assert page() == (False, [2, 3, 4], True)
    assert page(after=4) == (True, [5, 6, 7], True)
    assert page(before=PAST_LAST_ROW) == (True, [6, 7, 8], False)
    assert [page(text)[1] for text in ("ANA", "%", "émile", 'a"b', '"', ",", "\0")] == [
        [2, 6],
        [3],
        [4],
        [5],
        [5],
        [],
        [],
    ]


def test_search_takes_no_character_for_a_wildcard_and_minds_no_case(people):
    host = people()
    names = ["a_b", "axb", "a/b", "a\\b", "ZOË ALİ", "Kiki", "a%b"]
    upload = host.stage("email,name\n" + "".join(f"p{n}@x.com,{name}\n" for n, name in enumerate(names)))
    searches = {"A_B": "a_b", "a/B": "a/b", "A\\b": "a\\b", "zoë al": "ZOË ALİ", "KIK": "Kiki", "a%": "a%b"}
    if host.db.engine.name != "sqlite":  # whose lower() knows only ASCII
        searches[" ali"] = "ZOË ALİ"
    for search, name in searches.items():
        found = shown_rows.page(host.services, upload, Selection(search=search)).rows
        assert [names[row.number - 2] for row in found] == [name], search


def test_column_summaries(people):
    upload = people().stage("email,name,role\na@x.com,A,boss\nb@x.com,B,boss\nc@x.com,C,member\nd@x.com,D,\n")
    assert upload.tally.columns["role"] == {
        "filled": 0.75,
        "invalid": 0.5,
        "common": [["boss", 2], ["member", 1]],
    }
