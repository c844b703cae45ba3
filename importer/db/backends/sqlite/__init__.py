"""Support SQLite."""
