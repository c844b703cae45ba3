"""Fetch files from a folder or a server on a schedule, and import them."""
