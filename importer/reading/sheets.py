"""Which sheet: each is sampled, and the best header wins."""

from importer.reading.header import Sample, take_sample
from importer.reading.layout import Options, Score
from importer.reading.refusals import Unreadable
from importer.reading.sources import Book, Choice


def choose_sheet(book: Book, options: Options, score: Score) -> Choice:
    visible = [name for name, shown in book.sheets.items() if shown]
    names = visible if options.sheet is None else [_sheet_named(options.sheet, list(book.sheets))]
    samples: dict[str, Sample] = {}
    for name in names:
        sample = take_sample(book.source(name).rows(), options.header_row, score)
        if sample.rows or sample.error or options.sheet is not None or options.header_row is not None:
            del sample.rows[sample.index + 2 :]  # a workbook may have very many sheets
            samples[name] = sample
    if not samples:
        hidden = [name for name in book.sheets if name not in visible]
        if hidden:
            message = f"The visible sheets are empty. To read a hidden one, choose it: {_listed(hidden)}."
            raise Unreadable(message, "sheet", list(book.sheets))
        raise Unreadable("The workbook is empty: none of its sheets has any data.", sheets=visible)

    top = max(sample.score for sample in samples.values())
    # A sheet that failed before its header could be judged may well be the one that was meant.
    alike = [
        name for name, each in samples.items() if 3 * each.score >= 2 * top or (each.error and not each.rows)
    ]
    rivals = [name for name in alike if samples[name].has_data or samples[name].error]
    best = max(rivals or alike, key=lambda name: (samples[name].score, bool(samples[name].rows)))
    offered = [name for name in book.sheets if name in visible or name == best]
    choice = Choice(book.source(best), samples[best], sheet=best, sheets=offered)
    if len(rivals) > 1:
        choice.doubt = (
            f"More than one sheet could hold the data: {_listed(rivals)}. Which sheet should be read?"
        )
    unread = [name for name in visible if name != best and (name in samples or name not in names)]
    if unread:
        choice.notices.append(f"Only the sheet '{best}' was read, and not {_listed(unread)}.")
    return choice


def _sheet_named(wanted: str, names: list[str]) -> str:
    if wanted in names:
        return wanted
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise Unreadable(f"The workbook has no sheet named {wanted!r}. It has {_listed(names)}.", "sheet", names)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return ", ".join(f"'{name}'" for name in names[:10]) + more
