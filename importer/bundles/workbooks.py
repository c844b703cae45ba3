"""Write a bundle's example, export and reports, each as one file with a table for every part."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO

from importer.formats.writers import Sheet, csv_chunks, write_workbook
from importer.i18n.languages import Language
from importer.resources.binding import Binding
from importer.resources.context import Actor
from importer.review import error_report
from importer.review.export import Listing
from importer.services import Services
from importer.source_ids.export import usual_source
from importer.uploads import queries as upload_queries
from importer.uploads.upload import Upload


def has_example(bundle: Binding) -> bool:
    return bool(bundle.parts) and all(binding.resource.example for binding in bundle.parts.values())


def write_example(bundle: Binding, out: BinaryIO) -> None:
    """Write the example files of the parts as one workbook."""
    sheets = {}
    for part, binding in bundle.parts.items():
        header, *rows = csv.reader(io.StringIO(binding.resource.example))
        sheets[part] = Sheet(header, [(row, ()) for row in rows])
    write_workbook(out, sheets)


def listings(
    services: Services, name: str, actor: Actor, param_texts: Mapping[str, str], source: str | None = None
) -> dict[str, Listing]:
    """Return the records of each part that an actor may export, or raise Refused for a wrong parameter."""
    parts, found = services.binding_for_actor(name, actor).parts, {}
    if source is None:  # the parts can refer to each other only if they all have the same
        source = usual_source(services, parts.values(), actor)
    for part, binding in parts.items():
        texts = {
            param.name: param_texts[param.name] for param, _ in binding.params if param.name in param_texts
        }
        found[part] = Listing(services, binding.resource.name, actor, texts, source)
    return found


def write_zip(out: BinaryIO, files: Mapping[str, Iterable[bytes]]) -> None:
    """Write a zip with a CSV file for each part, which unlike a sheet can hold any number of rows."""
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for part, chunks in files.items():
            with archive.open(f"{part}.csv", "w", force_zip64=True) as member:
                member.writelines(chunks)


def report_sheets(services: Services, bundle: Upload, language: Language) -> dict[str, Sheet]:
    """Return the error report's sheets. A skipped part gets an empty one, so that it is not asked about."""
    sheets = {
        part: Sheet([*error_report.OWN_COLUMNS, *(field.label for field in binding.fields.values())], ())
        for part, binding in services.binding_for_upload(bundle).parts.items()
    }
    return sheets | {
        name: error_report.as_sheet(services, part, language) for name, part in _parts(services, bundle)
    }


def report_files(services: Services, bundle: Upload, language: Language) -> dict[str, Iterator[bytes]]:
    """Do as `report_sheets`, with a CSV file for each part."""
    headers_only = {
        part: csv_chunks(sheet.header, ())
        for part, sheet in report_sheets(services, bundle, language).items()
    }
    return headers_only | {
        name: error_report.as_csv(services, part, language) for name, part in _parts(services, bundle)
    }


def all_rows_files(services: Services, bundle: Upload, language: Language) -> dict[str, Iterator[bytes]]:
    return {
        name: error_report.all_rows_as_csv(services, part, language)
        for name, part in _parts(services, bundle)
    }


def _parts(services: Services, bundle: Upload) -> list[tuple[str, Upload]]:
    return [(part.part or "", part) for part in upload_queries.parts_of(services.connection, bundle.id)]
