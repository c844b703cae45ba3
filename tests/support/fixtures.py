"""Fixtures that build apps and uploads."""
