"""Send CSV and Excel downloads. Importer chooses their file names, so no user's text reaches a header."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import BinaryIO

from flask import Response, send_file, stream_with_context

from importer.bundles import workbooks
from importer.errors import Conflict, Refused
from importer.formats.writers import TooBigForXlsx, write_workbook
from importer.i18n.messages import Message
from importer.mount import mount
from importer.review import error_report as report
from importer.uploads.upload import Upload
from importer.web.language import request_language

ZIP_MIMETYPE = "application/zip"
XLSX_MIMETYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def csv_download(chunks: Iterator[bytes], name: str) -> Response:
    response = Response(stream_with_context(chunks), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.csv")
    return response


def xlsx_download(write: Callable[[BinaryIO], object], name: str) -> Response:
    """Have `write` fill a temporary file with a workbook, and send that file."""
    return _file_download(write, XLSX_MIMETYPE, f"{name}.xlsx")


def zip_download(files: Mapping[str, Iterable[bytes]], name: str) -> Response:
    """Send a zip with a CSV file for each part of a bundle."""
    return _file_download(lambda out: workbooks.write_zip(out, files), ZIP_MIMETYPE, f"{name}.zip")


def _file_download(write: Callable[[BinaryIO], object], mimetype: str, filename: str) -> Response:
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    try:
        write(file)
    except TooBigForXlsx as error:
        file.close()
        raise Refused(str(error)) from None
    file.seek(0)
    return send_file(file, mimetype, as_attachment=True, download_name=filename)


def _require_rows(upload: Upload) -> None:
    if upload.purged_at:
        raise Conflict(Message("This upload's file and rows have been deleted."))
    if not upload.total:
        raise Conflict(Message("There is no report until the file's rows have been checked."))


def all_rows(upload: Upload) -> Response:
    """Send every row of an upload as CSV."""
    _require_rows(upload)
    services, name = mount().services, f"upload-{upload.id}-rows"
    if upload.is_bundle:
        return zip_download(workbooks.all_rows_files(services, upload, request_language()), name)
    return csv_download(report.all_rows_as_csv(services, upload, request_language()), name)


def error_report(upload: Upload, suffix: str) -> Response:
    """Send an upload's error report. `suffix` is "csv" or "xlsx"."""
    _require_rows(upload)
    services, name = mount().services, f"upload-{upload.id}-errors"
    if upload.is_bundle and suffix == "xlsx":
        return xlsx_download(
            partial(write_workbook, sheets=workbooks.report_sheets(services, upload, request_language())),
            name,
        )
    if upload.is_bundle:
        return zip_download(workbooks.report_files(services, upload, request_language()), name)
    if suffix == "xlsx":
        return xlsx_download(lambda out: report.as_xlsx(services, upload, out, request_language()), name)
    return csv_download(report.as_csv(services, upload, request_language()), name)
