"""Support PostgreSQL."""
