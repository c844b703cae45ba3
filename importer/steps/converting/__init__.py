"""Cells to values, and what those would change in a record."""
