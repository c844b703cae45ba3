"""Find the encoding that a web page names, as a browser does."""

import codecs
import re

import webencodings

from importer.reading.html.markup import Markup

_IN_CONTENT = re.compile(r"""(?i)charset\s*=\s*["']?\s*([^\s"';]+)""")
_IN_DECLARATION = re.compile(r"""xml\s[^<>]*?encoding\s*=\s*["']([^"']+)""")
# A page whose label could be read as ASCII is not in UTF-16, and a browser reads GBK with its superset.
_READ_AS = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "cp1252", "gbk": "gb18030"}
# Older releases of webencodings give Python's codecs of these names, which lack characters.
_READ_AS |= {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
_NEVER_READ = ("replacement", "iso-2022-kr", "hz-gb-2312")


def declared_encoding(head: bytes) -> str | None:
    """Return the codec for the first label that a browser knows. A byte order mark overrules them all."""
    if head.startswith(codecs.BOM_UTF8):
        return None
    labels = _Labels()
    # No label needs a character reference, and the parser fails on a very long one.
    labels.feed(head.decode("latin-1").replace("&", " "))
    for encoding in filter(None, map(webencodings.lookup, labels.in_meta + labels.in_declaration)):
        if encoding.name not in _NEVER_READ:
            return _READ_AS.get(encoding.name) or codecs.lookup(encoding.codec_info.name).name
    return None


class _Labels(Markup):
    """Collects labels. Those in comments and scripts never reach its handlers."""

    def __init__(self) -> None:
        super().__init__()
        self.in_meta: list[str] = []
        self.in_declaration: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag != "meta":
            return
        attributes = {name: value or "" for name, value in attrs}
        if "charset" in attributes:
            self.in_meta.append(attributes["charset"].strip("\"'/;"))
        elif attributes.get("http-equiv", "").strip().lower() == "content-type":
            self.in_meta += _IN_CONTENT.findall(attributes.get("content", ""))

    def handle_pi(self, data: str) -> None:
        self.in_declaration += _IN_DECLARATION.findall(data)
