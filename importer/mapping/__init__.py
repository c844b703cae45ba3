"""Decide how a file is read, and which of its columns fills which field."""
