"""Support MySQL and MariaDB."""

from importer.db.backends.mysql.backend import MariaDB, MySQL

__all__ = ["MariaDB", "MySQL"]
