"""The languages that an admin can read in: a gettext catalogue each, in this folder."""

from importer.languages.catalogues import codes
from importer.languages.language import ENGLISH, Language, find_language

__all__ = ["ENGLISH", "Language", "codes", "find_language"]
