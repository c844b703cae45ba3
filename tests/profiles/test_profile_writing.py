"""When a profile is written, how two uploads' writes merge, and when a profile stops being enough."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

from importer import Refused
from importer.profiles.profile import Profile
from importer.profiles.queries import Profiles
from importer.uploads import actions
from tests.support.feeds import command
from tests.support.host import ANA
from tests.support.real_tables import ITEMS, mount
from tests.support.workbooks import workbook

STORED = "SELECT sku, name, stock FROM items ORDER BY 1"


@pytest.fixture
def shop(sqlite_host):
    table = ITEMS.replace("stock INTEGER", "stock INTEGER, due DATE")
    return mount(sqlite_host, table, fields=["sku", "name", "stock", "due"])


def known(host):
    host.db.session.rollback()
    return Profiles(host.services.connection, "items", None).all()


def teach(host, content, **choices):
    return host.accept(host.confirm(host.stage(content, channel="page"), **choices))


def always(host, content, replacement):
    upload = host.stage(content, channel="page")
    host.review(upload).fix_group(upload.tally.groups[0].id, "replace", replacement, always=True)
    return upload


def test_an_upload_left_in_review_changes_nothing_for_anyone(shop):
    shop.confirm(shop.stage("sku,name,Shelf\nA,Anvil,3\n", channel="page"), map="name=")
    assert known(shop) == []
    assert "name" in shop.stage("sku,name,Shelf\nB,Bolt,4\n").mapping.sources
    assert shop.stage("sku,name,Shelf\nB,Bolt,4\n", channel="page").status == "mapping"


def test_an_import_that_nobody_looks_at_writes_no_profile(shop):
    shop.stage("sku,due\nA,03/04/2024\n", reading={"date_order": "dmy", "save_profile": "hr"})
    before = known(shop)
    unseen = shop.stage("sku,due\nA,03/25/2024\n", reading={"profile": "hr"}, auto_accept="clean")
    assert (unseen.created, known(shop)) == (1, before)


def test_a_script_adds_nothing_to_a_profile(shop):
    shop.stage("sku,name,due\nA,Anvil,\n", reading={"save_profile": "hr"})
    before = known(shop)
    shop.run("sku,name,due\nA,Anvil,25/03/2024\n", reading={"profile": "hr", "map": "name="})
    assert known(shop) == before


@pytest.mark.parametrize("has_profile", [False, True])
def test_uploads_accepted_at_the_same_moment_each_keep_their_fix(host, has_profile):
    mount(host, ITEMS)
    if has_profile:
        teach(host, "sku,stock\nZ,1\n")
    amounts = {"pair": "2", "dozen": "12", "gross": "144"}
    waiting = [always(host, f"sku,stock\n{word},{word}\n", amount) for word, amount in amounts.items()]
    host.db.session.rollback()
    together = Barrier(len(waiting))

    def accept(upload):
        with host.app.app_context():
            together.wait()
            actions.accept(host.services, upload, ANA)

    with ThreadPoolExecutor(len(waiting)) as pool:
        list(pool.map(accept, waiting))
    assert [profile.translate for profile in known(host)] == [{"stock": amounts}]


def test_two_uploads_that_change_different_columns_both_count(shop):
    file = "sku,name,stock\nA,Anvil,1\n"
    teach(shop, file)
    first = shop.confirm(shop.stage(file, channel="page"), map="name=", translate="stock:pair=2")
    second = shop.confirm(shop.stage(file, channel="page"), map="stock=", translate="sku:x=X")
    shop.accept(first)
    shop.accept(second)
    (profile,) = known(shop)
    assert profile.columns == {"sku#1": "sku", "name#1": "", "stock#1": ""}
    assert profile.translate == {"stock": {"pair": "2"}, "sku": {"x": "X"}}


def test_two_uploads_that_choose_different_columns_for_a_field_do_not_join_them(shop):
    file = "sku,Short,Long\nA,Nut,Hex nut\n"
    teach(shop, file)
    waiting = [
        shop.confirm(shop.stage(file, channel="page"), map=f"{each}=name") for each in ("Short", "Long")
    ]
    for upload in waiting:
        shop.accept(upload)
    assert known(shop)[0].columns == {"sku#1": "sku", "short#1": "", "long#1": "name"}


def test_a_fix_does_not_undo_the_columns_that_another_upload_confirmed(shop):
    fixed = always(shop, "sku,name,stock\nA,Anvil,dozen\n", "12")
    teach(shop, "sku,name,stock\nB,Bolt,1\n", map="name=")
    shop.accept(fixed)
    shop.run("sku,name,stock\nC,Clip,dozen\n")
    assert shop.sql(STORED)[2] == ("C", None, 12)


def test_a_fix_does_not_keep_a_column_out_that_a_script_left_out(shop):
    upload = shop.stage("sku,name,stock\nA,Anvil,dozen\n", reading={"map": "name="})
    shop.review(upload).fix_group(upload.tally.groups[0].id, "replace", "12", always=True)
    shop.accept(upload)
    shop.run("sku,name,stock\nB,Bolt,dozen\n")
    assert shop.sql(STORED)[1] == ("B", "Bolt", 12)


def test_a_date_order_that_an_accepted_file_contradicts_settles_nothing_more(shop):
    teach(shop, "sku,due\nA,25/03/2024\n")
    shop.run("sku,due\nB,03/25/2024\n")
    assert shop.stage("sku,due\nC,03/04/2024\n").questions[0].option == "date_order"


def test_a_replacement_that_is_itself_invalid_is_not_kept(shop):
    upload = always(shop, "sku,stock\nA,dozen\n", "twelve")
    shop.review(upload).edit_cell(2, 1, "12")
    assert shop.accept(upload).created == 1
    assert known(shop) == []


def test_a_join_keeps_its_order_when_the_columns_change_places(shop):
    teach(shop, "sku,First,Last\nA,Ana,Berg\n", map=["First=name", "Last=name"])
    teach(shop, "Last,First,sku\nChen,Bo,B\n")
    shop.run("sku,First,Last\nC,Cy,Diaz\n")
    assert [name for _, name, _ in shop.sql(STORED)] == ["Ana Berg", "Bo Chen", "Cy Diaz"]


@pytest.mark.parametrize("channel", ["page", "api"])
def test_a_file_with_no_header_gets_a_profile_only_by_name(shop, channel):
    choices = {"header_row": "0", "map": ["#1=sku", "#2=stock"]}
    teach(shop, "A-1,5\nA-2,6\n", **choices)
    assert known(shop) == []
    teach(shop, "B-1,5\nB-2,6\n", **choices, save_profile="counts")
    other = shop.stage("X-1,1999\nX-2,2004\n", channel=channel, reading={"header_row": "0"})
    assert (other.status, other.mapping.sources) == ("mapping", {})
    assert shop.run("C-1,7\nC-2,8\n", reading={"profile": "counts"}).created == 2


@pytest.mark.parametrize("channel", ["page", "api", "feed"])
def test_a_column_that_was_blank_is_asked_about_once_it_is_filled(shop, channel):
    teach(shop, "sku,Notes\nA,\n")
    assert shop.stage("sku,Notes\nB,\n", channel=channel).status == "staged"
    asked = shop.stage("sku,Notes\nB,Fragile\n", channel=channel)
    assert "'Notes' (such as 'Fragile') goes into no field" in asked.questions[0].message
    shop.accept(shop.confirm(asked))
    teach(shop, "sku,Notes\nC,\n")
    assert shop.stage("sku,Notes\nD,Heavy\n", channel=channel).status == "staged"


def test_a_sheet_that_has_gained_rows_is_asked_about(shop):
    def book(*june):
        return workbook(May=[["sku"], ["A"]], June=[["sku"], *june])

    teach(shop, book())
    assert shop.stage(book(), channel="page").status == "staged"
    asked = shop.stage(book(["B"]), channel="page")
    assert "'June' was empty in earlier files, and now has rows" in asked.questions[0].message
    assert shop.accept(shop.confirm(asked, sheet="June")).created == 1


def test_a_suggestion_is_only_proposed_and_only_on_the_pages(shop):
    file = "Code,name\nA,Anvil\n"
    draft = Profile(columns={"code#1": "sku", "name#1": ""}, headers=["Code", "name"], name="old")
    with shop.services.write_transaction() as connection:
        Profiles(connection, "items", None).save(replace(draft, suggestion=True))
    assert "sku" not in shop.stage(file).mapping.sources
    with pytest.raises(Refused, match="There is no profile 'old'"):
        shop.stage(file, reading={"profile": "old"})
    asked = shop.stage(file, channel="page")
    assert "suggested by an earlier upload" in asked.questions[0].message
    shop.accept(shop.confirm(asked))
    assert shop.sql(STORED) == [("A", "Anvil", None)]
    assert [profile.suggestion for profile in known(shop)] == [False]


def test_a_profile_replays_null_words_and_two_digit_years(shop):
    options = {"null": ["n/a", "NULL"], "two_digit_years": "past", "date_order": "dmy", "hidden_rows": "skip"}
    shop.stage("sku,stock,due\nA,n/a,25/03/48\n", reading=options | {"save_profile": "hr"})
    shop.run("sku,stock,due\nB,NULL,25/03/55\n", reading={"profile": "hr"})
    assert shop.sql("SELECT stock, due FROM items") == [(None, "1955-03-25")]
    listed = command(shop, "profile", "list").stdout
    assert "Reads 'n/a', 'NULL' as blank." in listed
    assert "Skips hidden rows." in listed


@pytest.mark.parametrize("option", ["hidden_rows", "two_digit_years", "keep"])
def test_an_unknown_word_for_an_option_is_refused(shop, option):
    with pytest.raises(Refused, match=f"{option} must be"):
        shop.receive("sku\nA\n", reading={option: "maybe"})


def test_a_first_row_that_may_be_a_record_is_asked_about(shop):
    by_position = {"map": ["#1=sku", "#2=name"]}
    asked = shop.stage("Anvil,Heavy\nBolt,Small\n", reading=by_position)
    assert [question.option for question in asked.questions] == ["header_row"]
    assert shop.confirm(asked, header_row=0).total == 2
    evident = shop.stage("Code,Amount\nBolt,4\n", reading={"map": ["#1=sku", "#2=stock"]})
    assert evident.status == "staged"


def test_a_header_row_goes_with_its_sheet(shop):
    book = workbook(May=[["Title"], ["sku"], ["A"]], June=[["sku"], ["B"], ["C"]])
    may = shop.stage(book, reading={"sheet": "May", "header_row": 2})
    assert shop.confirm(may, sheet="June").total == 2


DAMAGED = "sku,name\nA,4.00638E+12\n"


@pytest.mark.parametrize(
    ("keep", "invalid"), [("lost_digits", 0), ("name=lost_digits", 0), ("sku=lost_digits", 1)]
)
def test_a_named_profile_keeps_the_doubts_that_it_was_saved_with(shop, keep, invalid):
    shop.stage(DAMAGED, reading={"keep": keep, "save_profile": "hr"})
    assert shop.stage(DAMAGED, reading={"profile": "hr"}).tally.count("invalid") == invalid
    assert ": Numbers that may have lost digits." in command(shop, "profile", "list").stdout


def test_a_doubt_kept_for_one_file_is_a_doubt_in_the_next(shop):
    assert teach(shop, DAMAGED, keep="lost_digits").created == 1
    assert shop.stage(DAMAGED.replace("A,", "B,")).tally.count("invalid") == 1


def test_a_profile_lends_no_kept_doubts_to_another_layout(shop):
    teach(shop, "Code,name\nA,Anvil\n", map="Code=sku", keep="lost_digits", save_profile="hr")
    other = shop.stage("Code,name,stock\nB,4.00638E+12,1\n")
    assert other.tally.count("invalid") == 1


def test_two_uploads_each_keep_their_null_word(shop):
    file = "sku,name\nA,Anvil\n"
    teach(shop, file, null="-")
    for upload in [shop.confirm(shop.stage(file, channel="page"), null=word) for word in ("n/a", "NULL")]:
        shop.accept(upload)
    assert known(shop)[0].null == ["-", "n/a", "NULL"]


@pytest.mark.parametrize(("choice", "skus"), [("skip", ["A", "C"]), ("keep", ["A", "B", "C", "D"])])
@pytest.mark.parametrize("name", [None, "hr"])
def test_a_profile_answers_for_hidden_rows(shop, choice, skus, name):
    page = "<html><table><tr><th>sku<tr><td>{}<tr hidden><td>{}</table>"
    teach(shop, page.format("A", "B"), hidden_rows=choice, save_profile=name)
    shop.run(page.format("C", "D"), reading={"profile": name})
    assert [sku for sku, *_ in shop.sql(STORED)] == skus


@pytest.mark.parametrize("name", [None, "hr"])
def test_a_profile_reads_backslash_quotes_that_the_top_of_a_file_does_not_show(shop, name):
    teach(shop, "sku,name\nA,Anvil\n", quotes="backslash", save_profile=name)
    plain = "".join(f"B{number},{'Bolt' * 5}\n" for number in range(6000))
    upload = shop.stage(f'sku,name\n{plain}C,"3\\" nail, long"\n', reading={"profile": name})
    assert (upload.status, upload.tally.count("invalid")) == ("staged", 0)
    shop.accept(upload)
    assert shop.sql("SELECT name FROM items WHERE sku = 'C'") == [('3" nail, long',)]


def test_a_script_is_told_that_it_replaced_a_profile(shop):
    assert not shop.stage("sku\nA\n", reading={"save_profile": "hr"}).notices
    again = shop.stage("sku,name\nA,Anvil\n", reading={"save_profile": "HR"})
    assert again.notices == ["The profile 'hr' was replaced."]


def test_answering_another_question_does_not_ignore_a_column_that_was_blank(shop):
    teach(shop, "sku,due,Notes\nA,,\n")
    asked = shop.stage("sku,Notes\nB,Fragile\n", reading={"profile": known(shop)[0].name})
    assert "needs the column 'due'" in asked.questions[0].message
    asked = shop.confirm(asked, fixed="due=2024-01-31")
    assert "'Notes' (such as 'Fragile') goes into no field" in asked.questions[0].message
    assert shop.confirm(asked).status == "staged"
