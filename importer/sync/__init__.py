"""Retire the records that a complete file no longer lists, and restore those that return."""
