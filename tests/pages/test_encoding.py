import pytest

from importer import SetupError
from importer.settings import Settings
from tests.pages.conftest import Pages
from tests.pages.test_columns import confirm
from tests.support.host import Host

# Too short for one encoding to be likelier than another.
TIE = "email,name\r\nzoe@example.com,Zoë\r\n".encode("cp1252")
SPANISH = (
    "email,name\r\nann@example.com,José Muñoz\r\nbo@example.com,María Peña\r\ncy@example.com,Ana Núñez\r\n"
)


@pytest.fixture
def host(sqlite_host):
    return sqlite_host


def test_review_shows_a_guess_as_words_and_the_answer_is_remembered(pages):
    pages.upload(SPANISH.encode("cp1252"))
    assert "These are right José, Muñoz, María, Núñez Western European (Windows-1252)" in pages.text
    assert "Read it like this José, Muńoz, María, Núńez Central European" in pages.text
    pages.post("/uploads/1/encoding", encoding="cp1252")
    assert ("José Muñoz" in pages.text, "spelt right" in pages.text) == (True, False)
    pages.post("/uploads/1/accept")

    assert "(Windows-1252), as confirmed for an earlier file: Zoë" in pages.upload(TIE).text
    assert "José Muñoz" in pages.upload(SPANISH).text


def test_a_tie_stops_at_the_columns_page_which_shows_both_readings(pages):
    assert "The file's encoding is unclear: it reads 'Zo" in pages.upload(TIE).text
    assert "Zoë — Western European (Windows-1252)" in pages.text
    confirm(pages, encoding="cp1252", column_1="email", column_2="name")
    assert pages.post("/uploads/1/accept").records()[0][1] == "Zoë"


def test_a_layout_is_known_though_the_guess_garbles_its_header(pages):
    file = "email,Señal ¿\r\nann@example.com,Ann\r\n".encode("cp1252")
    assert "Seńal ż" in pages.upload(file).get("/uploads/1/columns").text
    confirm(
        pages.post("/uploads/1/columns", encoding="cp1252"),
        encoding="cp1252",
        column_1="email",
        column_2="name",
    )
    pages.post("/uploads/1/accept")
    assert pages.upload(file.replace(b"ann@", b"bo@")).post("/uploads/2/accept").records()[1][1] == "Ann"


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
