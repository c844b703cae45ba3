"""Mask sensitive values, remove them once an upload has ended, and erase one person's data."""
