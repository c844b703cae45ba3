"""Catch near-duplicates: new rows that look like a stored record, or like an earlier row.

- `spelling` says when two texts look alike, and `index` finds such pairs without trying every pair.
- `search` runs once the file is staged, and stores each pair with `queries`.
- `rows` gives each stored pair its effect on the row: a problem, another key, or the verdict "duplicate".
- `choices` lists the pairs for a person, and records what they chose.
"""
