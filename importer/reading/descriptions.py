"""What a file was read as, to follow the words "Read as"."""

from importer.messages import Message
from importer.reading.layout import ENCODINGS, Layout, delimiter_name
from importer.reading.sheets import table_label


def text(layout: Layout) -> Message:
    separator = delimiter_name(layout.delimiter or ",")
    return Message(
        "{separator}-separated text in {encoding}", separator=separator, encoding=_encoding(layout)
    )


def excel(layout: Layout) -> Message:
    return Message("the sheet '{sheet}' of an Excel workbook", sheet=_sheet(layout))


def opendocument(layout: Layout) -> Message:
    return Message("the sheet '{sheet}' of an OpenDocument spreadsheet", sheet=_sheet(layout))


def xml_spreadsheet(layout: Layout) -> Message:
    return Message("the sheet '{sheet}' of an XML Spreadsheet 2003 file", sheet=_sheet(layout))


def html(layout: Layout) -> Message:
    table = table_label(_sheet(layout))
    return Message("'{table}' of a web page in {encoding}", table=table, encoding=_encoding(layout))


def json(layout: Layout) -> Message:
    if name := _sheet(layout):
        return Message("the list '{name}' of a JSON file", name=name)
    return Message("JSON")


def with_container(described: Message, layout: Layout) -> Message:
    if layout.container == "zip":
        return Message("{format}, from '{member}' in a ZIP archive", format=described, member=layout.member)
    if layout.container == "gzip":
        return Message("{format}, packed with gzip", format=described)
    return described


def _sheet(layout: Layout) -> str:
    sheet = layout.sheet or ""
    return sheet[len(layout.member) + 1 :] if layout.member else sheet


def _encoding(layout: Layout) -> str | None:
    return ENCODINGS.get(layout.encoding or "", layout.encoding)
