"""Row rules on the pages without scripts, on a profile's page, and through the API."""

import re

from importer import Missing

FILE = "email,name,Status\nana@example.com,Ana,<b>In</b>\nbo@example.com,Bo,Out\ncy@example.com,Cy,Gone\n"
COLUMNS = {"column-1": "email", "column-2": "name", "column-3": ""}


def ticked(pages):
    return re.findall(r'name="(\w+)-values-1" value="([^"]*)" checked', pages.html)


def test_a_rule_is_chosen_from_the_files_values_and_its_profile_shows_it(pages_with):
    pages = pages_with(missing=Missing(delete=True, max_share=0.4))
    pages.host.sql("INSERT INTO people (email) VALUES ('cy@example.com'), ('di@example.com')")
    form = COLUMNS | {"only-column": "#3"}
    pages.upload(FILE, mode="upsert").post("/uploads/1/columns", confirm="1", **form)
    assert "Tick the values for the rule" in pages.text and "<b>In</b> (1) Out (1) Gone (1)" in pages.text
    form |= {"only-shown-1": "#3", "only-values-1": ["<b>In</b>", "Gone"]}
    assert ticked(pages.post("/uploads/1/columns", **form | {"only-column": "#2"})) == []
    form |= {"remove_when-column": "#3", "remove_when-shown-1": "#3", "remove_when-other-1": "gone"}
    assert "1 to import 1 left out 1 to remove" in pages.post("/uploads/1/columns", **form).text
    pages.post("/uploads/1/columns", confirm="1", save_profile="Staff", **form)
    assert "The file is right: delete 1 person" in pages.text and "Import 1 person and delete 1" in pages.text

    sentence = "Removes the record of each row in which Status is 'gone'."
    assert sentence in pages.get("/resources/people/profiles").text
    saved = [("only", "&lt;b&gt;In&lt;/b&gt;"), ("only", "Gone"), ("remove_when", "gone")]
    assert ticked(pages.get("/resources/people/profiles/1")) == saved

    api = pages.host.api
    assert api("GET", "/1/missing").json["items"][0]["row"] == 4
    assert api("POST", "/1/reading", only={"Status": "Out"}, remove_when=[]).status_code == 200
    pages.host.work(pages.host.services.load_upload(1))
    assert api("GET", "/1").json["rules"]["left_out"] == [{"reason": "Status is not 'Out'.", "count": 2}]


def test_the_page_lists_the_records_that_stay_because_they_are_in_use(pages_with):
    pages = pages_with(missing=Missing(delete=True, max_share=1))
    pages.host.sql("INSERT INTO people (email) VALUES ('cy@example.com')")
    pages.host.sql("CREATE TABLE badges (person INTEGER REFERENCES people (id))")
    pages.host.sql("INSERT INTO badges (person) VALUES (1)")
    pages.upload("email\nana@example.com\n", mode="upsert", sync="yes")
    assert "1 record is not deleted, because another refers to it." in pages.text
    assert "cy@example.com In use A record in badges refers to it" in pages.follow("See which").text
