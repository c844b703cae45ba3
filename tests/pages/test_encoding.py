import pytest

from importer import SetupError
from importer.settings import Settings
from tests.pages.conftest import Pages
from tests.pages.test_columns import confirm
from tests.support.host import Host

# Too short for the encoding to be told from Windows-1250.
SPANISH = (
    "email,name\r\nann@example.com,José Muñoz\r\nbo@example.com,María Peña\r\ncy@example.com,Ana Núñez\r\n"
)


@pytest.fixture
def host(sqlite_host):
    return sqlite_host


def test_review_shows_a_guess_as_words_and_the_answer_is_remembered(pages):
    pages.upload(SPANISH.encode("cp1252"))
    assert "These are right José, Muńoz, María, Núńez Central European" in pages.text
    assert "Read it like this José, Muñoz, María, Núñez Western European (Windows-1252)" in pages.text
    pages.post("/uploads/1/encoding", encoding="cp1252")
    assert ("José Muñoz" in pages.text, "spelt right" in pages.text) == (True, False)

    confirm(pages.upload("email,name\nd@example.com,Di\n").get("/uploads/2/columns"), 2)
    assert (
        "(Windows-1252), as confirmed for an earlier file: José, Muñoz"
        in pages.upload(SPANISH.encode("cp1252")).text
    )
    assert "José Muñoz" in pages.upload(SPANISH).text


def test_confirming_the_columns_confirms_the_encoding_that_they_were_shown_in(pages):
    first = "email,name\na@example.com,Françoise Müller est née à Besançon où l’été dernier était très doux\n"
    assert (
        "read like this: Françoise, Müller"
        in pages.upload(first.encode("cp1252")).get("/uploads/1/columns").text
    )
    confirm(pages, column_1="email", column_2="name")
    assert "José Muñoz" in pages.upload(SPANISH.encode("cp1252")).text


def test_a_layout_is_known_though_the_guess_garbles_its_header(pages):
    file = SPANISH.replace("name", "Niño è").encode("cp1252")
    assert "Nińo č" in pages.upload(file).get("/uploads/1/columns").text
    confirm(
        pages.post("/uploads/1/columns", encoding="cp1252"),
        encoding="cp1252",
        column_1="email",
        column_2="name",
    )
    assert pages.upload(file).post("/uploads/2/accept").records()[0][1] == "José Muñoz"


@pytest.mark.parametrize("setting", ["cp1252", " Windows-1252, cp1251 ", ["latin-1"]])
def test_the_operator_narrows_the_encodings(sqlite_url, setting):
    with Host(sqlite_url, IMPORTER_ENCODINGS=setting) as host:
        pages = Pages(host)
        assert "José Muñoz" in pages.upload(SPANISH.encode("cp1252")).text
        assert "Muńoz" not in pages.text
        assert "José Muñoz" in pages.upload(SPANISH.encode("utf-16")).text


@pytest.mark.parametrize("name", ["klingon", "zlib"])
def test_an_unknown_encoding_is_a_setup_mistake(name):
    with pytest.raises(SetupError, match=f"IMPORTER_ENCODINGS names '{name}'"):
        Settings.from_config({"IMPORTER_ENCODINGS": f"cp1252,{name}"})
