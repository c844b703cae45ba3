"""Describe the options that say how an upload's file is read.

`mapping.option_parsing` lists them and checks their values, for the API, the commands and Python alike.
"""

from importer.bundles.options import ONCE_FOR_EACH_PART
from importer.fields.problems import DOUBTS
from importer.mapping.option_parsing import ALLOWED_WORDS, REPEATABLE_OPTIONS, UPLOAD_OPTION_NAMES
from importer.web.api.options import Json, Option

_DESCRIPTIONS = {
    "sheet": "The workbook's sheet, the zip's member or the JSON list to read. For a bundle, `PART=SHEET`.",
    "header_row": "The number of the header's row, or 0 if the file has no header.",
    "delimiter": "One character, or comma, semicolon, tab, pipe or space.",
    "encoding": "The text's encoding, such as `utf-8` or `windows-1252`.",
    "quotes": "How cells are quoted.",
    "hidden_rows": "What to do with a workbook's hidden and filtered rows.",
    "two_digit_years": "The century of a two-digit year that would be more than ten years ahead.",
    "profile": "The name of the saved profile to use, or `-` for none.",
    "save_profile": "Save these choices as a profile with this name.",
    "map": "`COLUMN=FIELD`: the field that a column fills.",
    "fixed": "`FIELD=VALUE`: one value for every row.",
    "date_order": "`dmy`, `mdy` or `ymd`. With `COLUMN=` in front, for one column.",
    "decimal": "`point` or `comma`. With `COLUMN=` in front, for one column.",
    "translate": "`FIELD:FROM=TO`: replace a cell's text.",
    "split": "`COLUMN=PATTERN`: split a column into fields, as in `Name={first} {last}`.",
    "join": "`FIELD=PATTERN`: join columns into a field, as in `name={First} {Last}`.",
    "fill_down": "A column whose blank cells take the value above them.",
    "null": "A word that means a blank cell.",
    "keep": f"A doubt to overrule, for every field or as `FIELD=DOUBT`: {', '.join(DOUBTS)}.",
    "only": "`COLUMN=VALUE`: import only the rows that have this value.",
    "remove_when": "`COLUMN=VALUE`: remove the record of each row that has this value.",
    "unpivot": "`A,B=FIELD:FIELD`: make a row of each filled cell of the columns A and B.",
    "source": "The name of the system that the file's source ids come from.",
    "skip_part": "A part of the bundle that the file leaves out.",
}
# The repeatable options whose values are not pairs, so that JSON cannot give them as an object.
_PLAIN_LISTS = ("fill_down", "null", "keep", "unpivot", "skip_part")
_TEXTS: Json = {"type": "array", "items": {"type": "string"}}


def _schema(name: str, in_json: bool) -> Json:
    if name in ONCE_FOR_EACH_PART:
        return {"anyOf": [{"type": "string"}, {"type": "integer"}, _TEXTS]}
    if name in ALLOWED_WORDS:
        return {"type": "string", "enum": ALLOWED_WORDS[name]}
    if name not in REPEATABLE_OPTIONS:
        return {"type": "string"}
    if not in_json:
        return _TEXTS
    return {"anyOf": [{"type": "string"}, _TEXTS, *([] if name in _PLAIN_LISTS else [{"type": "object"}])]}


def upload_options(*, in_json: bool) -> list[Option]:
    """List the upload options, as a JSON body or else as a form gives them."""
    return [
        Option(
            name,
            _DESCRIPTIONS.get(name, ""),
            _schema(name, in_json),
            repeatable=name in (*REPEATABLE_OPTIONS, *ONCE_FOR_EACH_PART),
        )
        for name in UPLOAD_OPTION_NAMES
    ]
