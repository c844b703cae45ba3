"""Which names look alike, and that the index finds them without trying every pair."""

import random
from contextlib import closing
from unittest.mock import patch

import pytest

from importer.similar.index import Index
from importer.similar.spelling import form_of, typos_between

ALIKE = [
    ("Acme Ltd", "ACME Limited"),
    ("Acme Anvils", "The Acme Anvils Company, Inc."),
    ("Müller GmbH & Co. KG", "Muller"),
    ("Müller Bau", "Mueller Bau"),
    ("Société Générale S.A.", "societe generale"),
    ("Lee, Ann", "Ann Lee"),
    ("O’Brien & Sons", "OBrien and Sons"),
    ("Wal-Mart", "Walmart"),
    ("Acme Anvils", "Acme Anvlis"),
    ("Acme Anvils", "Anvils Amce"),
    ("Acme Anvils", "Ecme Anvils"),
    ("Jon Smith", "John Smith"),
    ("Unit 12", "unit12"),
    ("Call 555-123-4567", "Call (555) 1234567"),
    ("ＡＣＭＥ　１２", "Acme 12"),
    ("株式会社山田", "山田（株）"),
    ("ООО Ромашка", "ромашка"),
]
APART = [
    ("Unit 12", "Unit 13"),
    ("Unit 12", "Unit 21"),
    ("Unit 12", "Unit"),
    ("Unit 1, Floor 2", "Unit 2, Floor 1"),
    ("Flat 4A", "Flat 4B"),
    ("Bolt M8x20", "Bolt M8x25"),
    ("Cola 1.5 l", "Cola 15 l"),
    ("Flour 5 kg", "Flour 5 g"),
    ("Annual report 2023", "Annual report 2024"),
    ("Shirt XL", "Shirt XXL"),
    ("Shirt XXXL", "Shirt XXL"),
    ("Vitamin B", "Vitamin D"),
    ("Henry VII", "Henry VIII"),
    ("Learning C", "Learning C++"),
    ("Learning C#", "Learning C++"),
    ("North Depot", "South Depot"),
    ("Red chair", "Red chair cushion"),
    ("Acme Anvils Ltd", "Acme Bolts Ltd"),
    ("ABC Ltd", "ABD Ltd"),
    ("Bolt", "Boat"),
    ("Limited", "Company"),
    ("東京第一工場", "東京第二工場"),
    ("काम", "कम"),
]


def pairs_among(records, rows):
    """Give the lookalike of each row that has any, by the rows' positions from 1."""
    with closing(Index()) as index:
        index.add_records([form_of([text]) for text in records], records)
        index.add_rows((number, form_of([text]), None, True) for number, text in enumerate(rows, 1))
        return {row.number: other.number or other.reference for row, other in index.pairs()}


def is_flagged(first, second):
    return [bool(pairs_among([stored], [new])) for stored, new in ((first, second), (second, first))]


def test_other_spellings_of_a_name_are_found():
    assert [pair for pair in ALIKE if not all(is_flagged(*pair))] == []


def test_names_of_different_things_stay_apart():
    assert [pair for pair in APART if any(is_flagged(*pair))] == []


def test_a_record_is_nearer_than_a_row_and_an_exact_name_than_a_typo():
    rows = ["Brass Bolts", "Acme Anvils", "Acme Anvils", "Brass Boltz", "Brass Bolt"]
    assert pairs_among(["Acme Anvil", "Anvils, Acme"], rows) == {
        2: "Anvils, Acme",
        3: "Anvils, Acme",
        4: 1,
        5: 1,
    }


@pytest.mark.parametrize(
    ("letters", "shortest", "longest"),
    [("abcde", 3, 6), ("bcdefgh", 1, 2), ("bc", 6, 10)],
    ids=["plain words", "words too short for ends", "many words with the same ends"],
)
def test_the_index_finds_what_trying_every_pair_finds_with_few_comparisons(letters, shortest, longest):
    chance = random.Random(0)
    words = ["".join(chance.choices(letters, k=chance.randint(shortest, longest))) for _ in range(150)]
    names = [" ".join(chance.sample(words, chance.randint(1, 2))) for _ in range(500)]
    forms = [form_of([name]) for name in names]
    expected = {
        number
        for number, form in enumerate(forms, 1)
        if any(typos_between(form, earlier) is not None for earlier in forms[: number - 1])
    }
    with patch("importer.similar.index.typos_between", wraps=typos_between) as compare:
        assert pairs_among([], names).keys() == expected
    assert len(expected) > 100
    assert compare.call_count < 3 * len(names)
