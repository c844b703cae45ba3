"""MySQL and MariaDB."""

from importer.store.backends.mysql.backend import MariaDB, MySQL

__all__ = ["MariaDB", "MySQL"]
