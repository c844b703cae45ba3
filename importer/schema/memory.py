"""What is remembered of a confirmed file, and which memory fits the next one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from importer.reading import Layout
from importer.reading.layout import is_unicode
from importer.schema.binding import Binding
from importer.schema.mapping import IGNORED, Mapping
from importer.schema.similarity import fold


def signatures(headers: Sequence[str]) -> list[str]:
    """Names under which columns are remembered, which survive a change of order or spelling."""
    seen: Counter[str] = Counter()
    names = []
    for header in headers:
        seen[fold(header)] += 1
        names.append(f"{fold(header)}#{seen[fold(header)]}")
    return names


def memory_of(layout: Layout, mapping: Mapping, before: dict[str, Any]) -> dict[str, Any]:
    """A file in Unicode or plain ASCII says nothing of the encoding that the next may be in."""
    columns = {
        name: mapping.field_of(column) or IGNORED for column, name in enumerate(signatures(layout.headers))
    }
    return {
        "columns": columns,
        "fixed": mapping.fixed,
        "conventions": mapping.remembered | mapping.chosen,
        "sheet": layout.sheet,
        "encoding": encoding_in(before) if is_unicode(layout.encoding or "utf") else layout.encoding,
        "headerless": layout.headerless,
    }


def encoding_in(memory: dict[str, Any]) -> str | None:
    encoding: str | None = memory.get("encoding")
    return None if is_unicode(encoding or "utf") else encoding


def recall(memories: Sequence[dict[str, Any]], headers: Sequence[str], binding: Binding) -> dict[str, Any]:
    """The memory whose mapped columns are all here: the fullest, and of those the newest."""
    present = set(signatures(headers))

    def mapped(memory: dict[str, Any]) -> set[str]:
        return {name for name, target in memory["columns"].items() if target in binding.fields}

    def fits(memory: dict[str, Any]) -> bool:
        if memory.get("headerless") and memory["columns"].keys() != present:
            return False  # their number is all that tells such columns from another file's
        return bool(mapped(memory)) and mapped(memory) <= present

    fitting = filter(fits, memories)
    return max(fitting, key=lambda memory: len(mapped(memory)), default={})
