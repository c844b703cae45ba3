"""Reading the SQL that a catalog reports: its tokens, its brackets and the names in it."""

import re
from collections.abc import Iterator

_TOKEN = r"""--[^\n]*|/\*.*?\*/|{string}|"(?:[^"]|"")*"|`(?:[^`]|``)*`|{more}[\w$]+|::|\s+|."""
_STANDARD_STRING = "'(?:[^']|'')*'"
STANDARD = re.compile(_TOKEN.format(string=_STANDARD_STRING, more=""), re.DOTALL)
SQLITE = re.compile(_TOKEN.format(string=_STANDARD_STRING, more=r"\[[^\]]*\]|"), re.DOTALL)
MYSQL = re.compile(_TOKEN.format(string=r"'(?:[^'\\]|''|\\.)*'", more=""), re.DOTALL)


def tokens(sql: str, syntax: re.Pattern[str]) -> list[str]:
    """Split SQL into tokens that join up to it again, with a space in place of each comment."""
    return [" " if each.startswith(("--", "/*")) else each for each in syntax.findall(sql)]


def terms(sql: str, syntax: re.Pattern[str]) -> list[str]:
    """Split SQL into tokens without its spaces, taking whatever is in round brackets as one."""
    return [each for each in _grouped(sql, syntax) if not each.isspace()]


def items(bracketed: str, syntax: re.Pattern[str]) -> list[str]:
    """Split a list in round brackets at its own commas."""
    found = [""]
    for term in _grouped(bracketed[1:-1], syntax):
        if term == ",":
            found.append("")
        else:
            found[-1] += term
    return [each.strip() for each in found]


def _grouped(sql: str, syntax: re.Pattern[str]) -> Iterator[str]:
    depth, group = 0, ""
    for token in tokens(sql, syntax):
        depth += (token == "(") - (token == ")")
        group += token
        if not depth:
            yield group
            group = ""


def unquoted(name: str) -> str:
    return name[1:-1].replace(name[-1] * 2, name[-1]) if name[1:] and name[0] in "\"`'[" else name


def names_in(sql: str, syntax: re.Pattern[str]) -> list[str]:
    """List, in lower case, the words that could be columns: not strings, functions or cast types."""
    words = [each for each in tokens(sql, syntax) if not each.isspace()]
    return [
        unquoted(word).lower()
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        if word[0] != "'" and before != "::" and after != "("
    ]
