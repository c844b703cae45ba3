"""Declare what may be imported, and bind each declaration to its table."""
