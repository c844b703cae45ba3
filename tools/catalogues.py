"""Bring the catalogues up to date with the sentences in the code: `python -m tools.catalogues [NEW_CODE]`."""

import ast
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po
from jinja2 import Environment, nodes

from importer.i18n.languages import FOLDER
from importer.web.language import script_sentences

ROOT = Path(__file__).parents[1]
# Where each function has its English forms among its arguments.
MARKS = {"Message": slice(0, 1), "say": slice(0, 1), "counted": slice(1, 3)}
Forms = tuple[str, ...]


def sentences() -> dict[str, Forms]:
    """By id. One that has a count has two forms, even where English spells them alike."""
    found: dict[str, Forms] = {}
    for forms in (*_in_python(), *_in_templates(), *((id,) for id in script_sentences())):
        if len(forms) == 1 and re.search(r"\{count\b", forms[0]):
            forms *= 2
        if found.setdefault(forms[0], forms) != forms:
            raise ValueError(f"{forms[0]!r} has two plurals. Reword one.")
    return dict(sorted(found.items()))


def _in_python() -> Iterator[Forms]:
    """Babel's own extractor loses a sentence that has another among its parameters."""
    for path in (ROOT / "importer").rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id in MARKS:
                forms = call.args[MARKS[call.func.id]]
                if all(isinstance(each, ast.Constant) for each in forms):
                    yield tuple(each.value for each in forms)
                elif path.name != "messages.py":
                    raise ValueError(f"{path}:{call.lineno} has a sentence that is not a literal.")


def _in_templates() -> Iterator[Forms]:
    for path in (ROOT / "templates").rglob("*.html"):
        for call in Environment().parse(path.read_text("utf-8")).find_all(nodes.Call):
            if isinstance(call.node, nodes.Name) and call.node.name in MARKS:
                forms = call.args[MARKS[call.node.name]]
                if not all(isinstance(each, nodes.Const) for each in forms):
                    raise ValueError(f"{path}:{call.lineno} has a sentence that is not a literal.")
                yield tuple(each.value for each in forms)


def read(code: str) -> Catalog:
    path = FOLDER / f"{code}.po"
    return read_po(io.BytesIO(path.read_bytes())) if path.exists() else Catalog(code)


def updated(old: Catalog, english: dict[str, Forms]) -> Catalog:
    new = Catalog(old.locale)
    new.mime_headers = [("Plural-Forms", old.plural_forms)]  # Babel's own change from version to version
    for id, forms in english.items():
        entry = new.add(forms if len(forms) > 1 else id, ("",) * new.num_plurals if len(forms) > 1 else "")
        if (earlier := old.get(id)) and earlier.pluralizable == entry.pluralizable:
            entry.string, entry.user_comments = earlier.string, earlier.user_comments
        entry.flags = {"fuzzy"} if earlier and earlier.fuzzy else set()
    return new


def write(catalog: Catalog) -> None:
    """With no dates, places or wrapping, so that a diff holds only the sentences that changed."""
    header = (
        f"Language: {catalog.locale}",
        "Content-Type: text/plain; charset=utf-8",
        f"Plural-Forms: {catalog.plural_forms}",
    )
    out = io.BytesIO()
    out.write(b'# See docs/languages.md.\nmsgid ""\nmsgstr ""\n')
    out.writelines(f'"{line}\\n"\n'.encode() for line in header)
    out.write(b"\n")
    write_po(out, catalog, width=0, no_location=True, omit_header=True)
    (FOLDER / f"{catalog.locale}.po").write_bytes(out.getvalue().rstrip() + b"\n")


def untranslated(catalog: Catalog) -> list[str]:
    return [
        entry.id[0] if entry.pluralizable else entry.id
        for entry in catalog
        if entry.id and (entry.fuzzy or not all(entry.string if entry.pluralizable else [entry.string]))
    ]


if __name__ == "__main__":
    english = sentences()
    for code in sorted({*(path.stem for path in FOLDER.glob("*.po")), *sys.argv[1:]}):
        write(catalog := updated(read(code), english))
        print(f"{code}.po: {len(untranslated(catalog))} of {len(english)} to translate")
