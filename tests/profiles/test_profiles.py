"""Shaping, and profiles: what one learns, where it is applied, and when it goes."""

import io

import pytest

from importer import Actor, Refused
from importer.profiles import actions as profile_actions
from importer.profiles.queries import Profiles
from importer.profiles.saving import options_for_corrections
from importer.review import error_report
from importer.uploads import actions
from importer.uploads.receive import receive
from importer.uploads.submission import Submission
from tests.support.feeds import command
from tests.support.host import ANA
from tests.support.real_tables import ITEMS, mount, reasons
from tests.support.workbooks import workbook

STORED = "SELECT sku, name, stock FROM items ORDER BY 1"
HEADER = "Card / Level,Last,First\n"
SHAPED = {
    "split": "Card / Level={sku} / {stock}",
    "join": "name={Last}, {First}",
    "translate": "stock:senior=3",
}


@pytest.fixture
def shop(sqlite_host):
    sqlite_host.app.config["WTF_CSRF_ENABLED"] = False
    return mount(
        sqlite_host,
        ITEMS.replace("stock INTEGER", "stock INTEGER, due DATE"),
        fields=["sku", "name", "stock", "due"],
    )


def known(host, tenant=None):
    host.db.session.rollback()
    return Profiles(host.services.connection, "items", tenant).all()


def group(host, upload):
    return host.services.load_upload(upload.id).tally.groups[0].id


def test_split_join_translate_and_fill_down(host):
    file = HEADER + "A / SENIOR ,Berg,Ana\nB / 2,,Bo\nC,Diaz,\nD /,,\n"
    mount(host, ITEMS, chunk_size=1)
    upload = host.run(file, reading=SHAPED | {"fill_down": "Last"})
    assert host.sql(STORED) == [("A", "Berg, Ana", 3), ("B", "Berg, Bo", 2), ("D", "Diaz", None)]
    assert reasons(host, upload) == {4: "'C' does not fit the pattern '{sku} / {stock}'. Write it that way."}


def test_a_pattern_is_only_text(shop):
    shop.run(
        "Code,First\nA,{0.__class__} %s\n", reading={"map": "Code=sku", "join": "name={{{First}}} $1 \\1"}
    )
    assert shop.sql("SELECT name FROM items") == [("{{0.__class__} %s} $1 \\1",)]
    with pytest.raises(Refused, match=r"There is no field 'sku\.upper'"):
        shop.receive("Code\nA\n", reading={"split": "Code={sku.upper}"})


def test_review_and_the_error_report_keep_the_cells_as_they_came(shop):
    upload = shop.stage(
        HEADER + "A / x,Berg,Ana\nB / x,,Bo\nC / y,,Cy\n", reading=SHAPED | {"fill_down": "Last"}
    )
    shop.review(upload).fix_group(group(shop, upload), "replace", "7")
    assert [row.cells[0] for row in shop.rows(upload).values()] == ["A / 7", "B / 7", "C / y"]
    assert "Read as “Berg, Cy”" in shop.client().get("/imports/uploads/1?tab=all").text
    report = b"".join(error_report.as_csv(shop.services, upload := shop.accept(upload))).replace(
        b"C / y", b"C / senior"
    )
    reading = options_for_corrections(shop.services, upload, io.BytesIO(report))
    mended = receive(
        shop.services,
        Submission("items", ANA, "a.csv", "page", reading=reading, parent_id=1),
        io.BytesIO(report),
    )
    shop.accept(shop.work(mended))
    assert shop.sql(STORED) == [("A", "Berg, Ana", 7), ("B", "Berg, Bo", 7), ("C", "Berg, Cy", 3)]


def test_a_named_profile_stays_in_its_tenant_and_other_options_win(host):
    mount(host, ITEMS, scope={}).stage(
        HEADER + "A / 1,Berg,Ana\n", reading=SHAPED | {"save_profile": "HR"}, mode="upsert"
    )
    upload = host.run(
        "First,Last,Card / Level\nBo,Chen,B / senior\n",
        reading={"profile": "hr", "translate": "stock:Senior=4"},
    )
    assert (upload.mode, host.sql(STORED)) == ("upsert", [("B", "Chen, Bo", 4)])
    assert known(host)[0].translate == {"stock": {"senior": "3"}}
    assert (
        "needs the column 'First'"
        in host.stage("Card / Level,Last\nA / 1,B\n", reading={"profile": "HR"}).questions[0].message
    )
    stranger = Actor("bo", "Bo", "other")
    assert host.stage(HEADER + "C / 1,A,B\n", actor=stranger, channel="page").status == "mapping"
    with pytest.raises(Refused, match="There is no profile 'HR'"):
        host.receive(HEADER + "C / 1,A,B\n", actor=stranger, reading={"profile": "HR"})


def test_changing_or_forgetting_a_profile_does_not_reach_a_staged_upload(shop):
    shop.stage(HEADER + "A / 1,Berg,Ana\n", reading=SHAPED | {"save_profile": "hr"})
    staged = shop.stage(HEADER + "B / senior,Chen,Bo\n", channel="page")
    assert staged.notices == ["The profile 'hr' was used."]
    shop.stage(
        HEADER + "A / 1,Berg,Ana\n", reading=SHAPED | {"translate": "stock:senior=9", "save_profile": "hr"}
    )
    assert "Translates Stock: 'senior' → '9'." in command(shop, "profile", "list").stdout
    assert [command(shop, "profile", "forget", "items", "HR").exit_code for _ in range(2)] == [0, 1]
    shop.accept(shop.confirm(staged))
    assert (shop.sql(STORED), known(shop)) == ([("B", "Chen, Bo", 3)], [])


@pytest.mark.parametrize("ending", ["accept", "discard", "take back"])
def test_always_do_this(shop, ending):
    upload = shop.stage("sku,stock\nA,Dozen\nB,Dozen\n", channel="page")
    shop.review(upload).fix_group(group(shop, upload), "replace", "12", always=True)
    if ending == "take back":
        shop.review(upload).take_back(upload.revision + 1)
    actions.cancel(shop.services, upload, ANA) if ending == "discard" else shop.accept(upload)
    assert shop.run("sku,stock\nC,dozen\n").created == (ending == "accept")
    assert shop.run("sku,stock,name\nD,dozen,Other layout\n").created == 0


def test_always_follows_a_translation_whose_result_has_gone_bad(shop):
    shop.stage("sku,stock\nA,1\n", reading={"translate": "stock:dz=dozen", "save_profile": "hr"})
    upload = shop.stage("sku,stock\nA,dz\n", reading={"profile": "hr"})
    shop.review(upload).fix_group(group(shop, upload), "replace", "12", always=True)
    shop.accept(upload)
    assert known(shop)[0].translate == {"stock": {"dz": "12", "dozen": "12"}}


@pytest.mark.parametrize("discarded", [False, True])
def test_an_ignored_column_is_remembered_for_that_layout_alone(shop, discarded):
    upload = shop.confirm(shop.stage("sku,name,stock\nA,Anvil,1\n", channel="page"), map="stock=")
    actions.cancel(shop.services, upload, ANA) if discarded else shop.accept(upload)
    same = shop.stage("stock,sku,name\n2,B,Bolt\n", channel="page")
    assert (
        "stock" in same.mapping.sources,
        "That profile leaves out the column 'stock'." in same.notices,
    ) == (discarded, not discarded)
    for other in ("sku,stock\nB,2\n", "Sku,Name,Stock,Due\nB,Bolt,2,\n"):
        assert "stock" in shop.stage(other, channel="page").mapping.sources


def test_a_renamed_column_does_not_cost_the_page_the_other_matches_and_translations(shop):
    first = shop.stage("Nr,Menge,Titel\nA,dozen,Anvil\n", channel="page")
    shop.accept(shop.confirm(first, map=["Nr=sku", "Menge=stock", "Titel=name"], translate="stock:dozen=12"))
    renamed = "Nr,Menge,Text\nB,dozen,Bolt\n"
    assert not shop.stage(renamed).mapping.sources
    assert not shop.stage("Nr,Anzahl,Text\nB,dozen,Bolt\n", channel="page").mapping.sources
    asked = shop.stage(renamed, channel="page")
    assert "only lent its matches" in asked.questions[0].message
    shop.accept(shop.confirm(asked, map="Text=name"))
    assert shop.sql(STORED) == [("A", "Anvil", 12), ("B", "Bolt", 12)]


def test_a_proved_date_order_is_kept_only_with_confirmed_columns_and_for_their_layout(shop):
    shop.run("sku,due\nZ,25/03/2024\n", channel="page")
    assert shop.stage("sku,due\nY,03/04/2024\n", channel="page").status == "mapping"
    shop.accept(shop.confirm(shop.stage("sku,due\nA,25/03/2024\n", channel="page")))
    shop.run("sku,due\nB,03/04/2024\n", channel="page")
    assert shop.sql("SELECT due FROM items WHERE sku = 'B'") == [("2024-04-03",)]
    assert shop.stage("sku,name,due\nC,Clip,03/04/2024\n", channel="page").status == "mapping"


def months(*names):
    return workbook(**{name: [["sku"], [name]] for name in names})


def test_last_months_sheet_is_chosen_only_while_no_new_one_has_appeared(shop):
    shop.accept(shop.confirm(shop.stage(months("May", "June"), channel="page"), sheet="June"))
    assert shop.stage(months("May", "June"), channel="page").layout.sheet == "June"
    assert shop.stage(months("May", "June", "July"), channel="page").questions[0].option == "sheet"


def test_a_filled_column_that_would_be_dropped_gets_a_look(shop):
    assert shop.stage("Vorname;sku\n;A\n", channel="page").status == "staged"
    assert (
        "'Vorname' (such as 'Ana') goes into no field"
        in shop.stage("Vorname;sku\nAna;A\n", channel="page").questions[0].message
    )


def test_the_page_edits_and_renames_and_two_people_do_not_overwrite_each_other(shop):
    for name in ("hr", "taken"):
        shop.stage(HEADER + "A / 1,Berg,Ana\n", reading=SHAPED | {"save_profile": name})
    profile = next(each for each in known(shop) if each.name == "hr")
    form = {
        "version": profile_actions.version_of(profile),
        **{"column-1": "", "column-2": "name", "column-3": "", "fill_down-column": "#2"},
        **{"split-column": "#1", "split-pattern": "{Sku}-{Stock}"},
        **{"translate-field": ["stock", ""], "translate-from": ["junior", ""], "translate-to": ["1", ""]},
    }

    def save(**changes):
        return shop.client().post(f"/imports/resources/items/profiles/{profile.id}", data=form | changes)

    assert "There is a profile &#39;Taken&#39; already" in save(name="Taken").text
    assert "There is no field &#39;Shelf&#39;" in save(name="People", **{"split-pattern": "{Shelf}"}).text
    assert [save(name=name).status_code for name in ("People", "Late")] == [303, 409]
    shop.run(HEADER + "A-Junior,Berg,Ana\nB-2,,Bo\n", reading={"profile": "People"})
    assert shop.sql(STORED) == [("A", "Berg", 1), ("B", "Berg", 2)]


def test_corrected_rows_remember_which_blanks_clear(shop):
    shop.run("sku,name,stock\nA,Anvil,1\n")
    first = shop.stage("sku,name,stock\nA,,many\n", mode="update")
    shop.review(first).choose(blanks_clear=["name"])
    shop.run("sku,name,stock\nA,,2\n", mode="update", parent_id=shop.accept(first).id)
    assert shop.sql(STORED) == [("A", None, 2)]


@pytest.mark.parametrize(
    ("first", "second"), [("Bonus %", "Bonus $"), ("Staff #", "Staff"), ("Level +", "Level -"), ("%", "€")]
)
def test_columns_that_differ_by_a_symbol_are_found_in_any_order(shop, first, second):
    chosen = {"map": ["#2=name", "#3=stock"], "save_profile": "hr"}
    shop.stage(f"sku,{first},{second}\nA,5,2000\n", reading=chosen)
    shop.run(f"sku,{second.lower()},{first}\nA,2000,5\n", reading={"profile": "hr"})
    assert shop.sql(STORED) == [("A", "5", 2000)]


@pytest.mark.parametrize(
    ("header", "status"), [("Pay €", "mapping"), ("PAY ($)", "staged"), ("Pay", "staged")]
)
def test_another_symbol_makes_another_column(shop, header, status):
    shop.stage("sku,Pay $\nA,5\n", reading={"map": "Pay $=stock", "save_profile": "hr"})
    assert shop.stage(f"sku,{header}\nA,5\n", reading={"profile": "hr"}).status == status


def test_a_sheet_that_was_passed_over_does_not_stand_in_for_the_profiles_own(shop):
    shop.stage(months("Staff", "Leavers"), reading={"sheet": "Staff", "save_profile": "hr"})
    (question,) = shop.stage(months("Leavers"), reading={"profile": "hr"}).questions
    assert "reads the sheet 'Staff', and not 'Leavers'" in question.message
    assert shop.stage(months("Leavers"), reading={"profile": "hr", "sheet": "Leavers"}).status == "staged"
    waiting = shop.stage(months("Leavers"), reading={"profile": "hr"}, channel="page")
    assert shop.confirm(waiting, sheet="Leavers").status == "staged"
    assert shop.stage(months("Staff 2"), reading={"profile": "hr"}).status == "staged"


def test_a_profile_for_files_with_no_header_does_not_import_one(shop):
    shop.stage("A,Ana\n", reading={"header_row": "0", "map": ["#1=sku", "#2=name"], "save_profile": "hr"})
    assert shop.stage("name,sku\nBo,B\n", reading={"profile": "hr"}).status == "mapping"
    shop.run("B,Name\nC,Cy\n", reading={"profile": "hr"})
    assert shop.sql(STORED) == [("B", "Name", None), ("C", "Cy", None)]
