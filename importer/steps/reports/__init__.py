"""Uploads, rows and records as people and programs are shown them."""
