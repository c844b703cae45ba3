"""Carry rows from a file to the database: stage, convert, match, validate, and then apply."""
