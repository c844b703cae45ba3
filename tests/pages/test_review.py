from tests.support.real_tables import only_on


def people(count):
    return "email,name\n" + "".join(f"p{number}@example.com,Person {number}\n" for number in range(count))


def test_paging_searching_and_jumping(pages):
    assert pages.upload(people(120)).row_numbers == list(range(2, 52))
    assert pages.follow("Next").row_numbers == list(range(52, 102))
    assert pages.follow("Last").row_numbers == list(range(72, 122))
    assert pages.follow("Previous").row_numbers == list(range(22, 72))
    assert pages.get("/uploads/1?search=PERSON+11").row_numbers == [13, *range(112, 122)]
    assert pages.get("/uploads/1?row=119").row_numbers == [119, 120, 121]
    assert "no data in row 500" in pages.get("/uploads/1?row=500").text


def test_a_mistyped_address_still_shows_the_page(pages):
    pages.upload(people(2))
    for value in ("", "-1", "x", "9" * 30, "%00", "%C2%B2", "1-", "2-99999"):
        for name in (
            "tab",
            "group",
            "row",
            "after",
            "before",
            "edit",
            "at",
            "changed",
            "fixed",
            "search",
            "rows",
        ):
            assert pages.get(f"/uploads/1?{name}={value}").response.status_code == 200, (name, value)
        for path in (
            "/?before",
            "/dashboard?status",
            "/uploads/1/details?after",
            "/resources/people/records?page",
        ):
            assert pages.get(f"{path}={value}").response.status_code == 200, (path, value)


def test_users_text_stays_text_on_every_page(pages):
    markup = "\"'><script>alert(1)</script>{{7*7}}"
    cell = '"' + markup.replace('"', '""') + '"'
    pages.upload(
        f"email,name,{cell}\n{cell},a,b\nbo@example.com,{cell},\n", "<img src=x>.csv", comment=markup
    )
    seen = [
        pages.html,
        pages.post(
            "/uploads/1/columns", confirm="1", **{"column-1": "email", "column-2": "name", "column-3": ""}
        ).html,
    ]
    seen += [pages.get("/uploads/1?tab=all&edit=3-1").html, pages.get("/uploads/1/columns").html]
    seen.append(pages.post("/uploads/1/accept", allow_invalid="on").html)
    paths = (
        "/",
        "/dashboard",
        "/uploads/stream",
        "/uploads/1/details",
        "/resources/people/records",
        "/uploads/1/undo",
        "/resources/people/profiles",
    )
    for page in seen + [pages.get(path).html for path in paths]:
        assert "&lt;script&gt;" in page
        assert "<script>" not in page
        assert "<img" not in page
    assert pages.records() == [("bo@example.com", markup, None, None)]


def test_an_edit_keeps_line_breaks_and_can_be_restored(pages):
    pages.upload('email,name\nana@example.com,"One\nTwo"\n')
    assert "<textarea" in pages.get("/uploads/1?edit=2-1").html
    assert "Edited" not in pages.post("/uploads/1/cell", number=2, column=1, text="One\r\nTwo").text
    assert "The file has “One Two”" in pages.post("/uploads/1/cell", number=2, column=1, text="Three").text
    assert "Edited" not in pages.post("/uploads/1/cell", number=2, column=1, restore="1").text


@only_on("sqlite")
def test_a_refused_edit_keeps_what_was_typed(pages):
    pages.upload(people(1)).post("/uploads/1/cell", number=2, column=1, text="Typed", was="Something else")
    assert pages.response.status_code == 409
    assert 'value="Typed"' in pages.html


def test_options_change_what_will_be_done(pages):
    pages.upload("email,name,pay\nana@example.com,Ana,5\n").post("/uploads/1/accept")
    pages.upload("email,name,pay\nana@example.com,A,\nana@example.com,Anna,\nTotal,,5\n")
    assert "Keep it as data" in pages.text
    assert "already exists" in pages.follow("Duplicate").text
    pages.post("/uploads/2/options", mode="upsert", wins="last", blanks="1", blanks_clear="pay", total="hold")
    assert "Name changes on 1 person. Pay is cleared on 1 person." in pages.text
    assert "Go on without" in pages.post("/uploads/2/accept").text
    assert pages.response.status_code == 422
    assert (
        "Bring all 2 back"
        in pages.post("/uploads/2/rows", leave_out=4).post("/uploads/2/rows?tab=left_out", leave_out=2).text
    )
    pages.post("/uploads/2/rows", all_back="1").post("/uploads/2/accept", allow_invalid="on")
    assert pages.records() == [("ana@example.com", "Anna", None, None)]


def test_a_stray_cell_is_marked_and_a_file_seen_before_is_named(pages):
    content = "email,name\nana@example.com,Ana\nbo@example.com,Chen,Bo\n"
    assert "Column 3 not imported" in pages.upload(content).text
    assert pages.html.count('" class="bad">') == 1
    pages.post("/uploads/1/accept", allow_invalid="on")
    assert "This very file was imported before" in pages.upload(content).text
