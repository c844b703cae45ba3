"""Decide how a file is read, and which of its columns feeds which field."""
