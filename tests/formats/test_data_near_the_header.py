"""No row of data is lost by being taken for the header, or for a title above it."""

import pytest


@pytest.mark.parametrize(
    "text",
    [
        "Ann,Email,Paris\nBob,Not email,Rome\nCy,Post,Oslo\n",
        "A-1,Name,Email,3.5\nA-2,Bolt,Post,4.5\nA-3,Nut,Post,4\n",
    ],
)
def test_a_first_row_whose_values_are_names_of_fields_is_a_question(read, text):
    layout, rows = read(text)
    assert "Row 1 looks like data" in layout.doubt
    assert len(rows) == 3


@pytest.mark.parametrize(
    "text",
    [
        "A1,Bolt,1.5\nA2,Nut,2\nA3,Pin,2\nsku,name,price\nZ1,Zip,3\nZ2,Zinc,4\n",
        "A1,Bolt,1.5\nA2,Nut,2\nA3,Pin,2\nsku,name,price\n",
        "a@x.org,Ann\nb@x.org,Bob\nc@x.org,Cy\nemail,name\nf@x.org,Fay\n",
        "AB,Bolt,red\nCD,Nut,blue\nEF,Pin,red\nsku,name,colour\nZZ,Zip,red\n",
    ],
)
def test_records_that_were_sorted_above_the_header_are_a_question(read, text):
    layout, _ = read(text)
    assert "Row 1 looks like data, but stands above the header in row 4" in layout.doubt
    assert layout.doubt_option == "header_row"
    assert read(text, header_row=4)[0].doubt is None


@pytest.mark.parametrize(
    "text",
    [
        "Price list\nPrinted,2024-01-31\nsku,name,price\nA1,Bolt,1.5\n",
        "Items,2\nname,price\nBolt,1.5\nNut,2\n",
        ",Total,3.5\nsku,name,price\nA1,Bolt,1.5\nA2,Nut,2\n",
        "1,2,3\nsku,name,price\nA1,Bolt,1.5\nA2,Nut,2\n",
        "Goods,Spring,2024\nsku,name,price\nAB,Bolt,1.5\nCD,Nut,2\n",
        "Required,Required,Optional\nThe code,What it is,Any word\nsku,name,colour\nAB,Bolt,red\n",
    ],
)
def test_titles_and_notes_above_the_header_ask_nothing(read, text):
    layout, _ = read(text)
    assert (layout.doubt, "name" in layout.headers) == (None, True)
