import json
import random
from dataclasses import asdict

import pytest

from importer.formats import Limits, Unreadable, text_of
from importer.formats.text import rows as text_rows

PIECES = [
    *',,,;;\t| #~""""\'\'\n\n\n\r\0\x1a\ufeffé山-^]\\',
    *("sku", "name", "price", "A", "007", "2.5", "2024-01-31", "a@b.co", "\r\n", '""', '="', "'001", ', "'),
    *("import_row", "import_problems", "sep=", "```", "sku,name\n", '"sku,name"\n', "'sku','name'\n"),
]
OPTIONS = {
    "header_row": [0, 1, 2, 3],
    "delimiter": [*",;\t #'^\\]a\0"],
    "quotes": ["double", "single", "none"],
    "encoding": ["utf-8", "cp1252", "utf-16", "cp932"],
}


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_rows_or_a_refusal(read, monkeypatch, seed):
    chance, limits = random.Random(seed), Limits(rows=12, columns=6, cell_characters=30)
    monkeypatch.setattr(text_rows, "_BLOCK_BYTES", [7, 65_536][seed % 2])
    refused = 0
    for _ in range(400):
        text = "".join(chance.choices(PIECES, k=chance.randrange(1, 40)))
        options = {"encoding": "utf-8"} if chance.random() < 0.9 else {}  # detection is slow
        options |= {name: chance.choice(among) for name, among in OPTIONS.items() if chance.random() < 0.2}
        try:
            layout, rows = read(
                text.encode(chance.choice(["utf-8"] * 9 + ["cp1252"]), "replace"), limits, **options
            )
        except Unreadable:
            refused += 1
            continue
        json.dumps([asdict(layout), rows], ensure_ascii=False).encode()
        numbers = [layout.header_row, *(number for number, _ in rows)]
        assert numbers == sorted(set(numbers)), text
        for _, cells in rows:
            assert 0 < len(cells) <= limits.columns + 1, text
            assert all(len(text_of(cell)) <= limits.cell_characters for cell in cells), text
    assert 40 < refused < 360


@pytest.mark.parametrize("seed", range(2))
def test_no_letter_under_the_header_is_lost_whatever_the_quotes(read, seed):
    chance, compared = random.Random(seed), 0
    for _ in range(400):
        body = "".join(chance.choices([*"abcdefg,,\n\n\r\"' \t", '""', ',"', '",'], k=chance.randrange(40)))
        quotes = chance.choice([None, *OPTIONS["quotes"]])
        try:
            _, rows = read(f"sku,name\n{body}", header_row=1, delimiter=",", encoding="utf-8", quotes=quotes)
        except Unreadable:
            continue
        letters = "".join(text_of(cell) for _, cells in rows for cell in cells)
        assert list(filter(str.isalpha, letters)) == list(filter(str.isalpha, body)), body
        compared += 1
    assert compared > 150
