"""Feeds: when one runs, and taking its files."""
