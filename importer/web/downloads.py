"""Send CSV and Excel downloads. Importer chooses their file names, so no user's text reaches a header."""

import tempfile
from collections.abc import Callable, Iterator
from typing import BinaryIO

from flask import Response, send_file, stream_with_context

from importer.errors import Conflict, Refused
from importer.formats.writers import TooBigForXlsx
from importer.i18n.messages import Message
from importer.mount import mount
from importer.review import error_report as report
from importer.uploads.upload import Upload
from importer.web.language import request_language

XLSX_MIMETYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def csv_download(chunks: Iterator[bytes], name: str) -> Response:
    response = Response(stream_with_context(chunks), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.csv")
    return response


def xlsx_download(write: Callable[[BinaryIO], object], name: str) -> Response:
    """Have `write` fill a temporary file with a workbook, and send that file."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    try:
        write(file)
    except TooBigForXlsx as error:
        file.close()
        raise Refused(str(error)) from None
    file.seek(0)
    return send_file(file, XLSX_MIMETYPE, as_attachment=True, download_name=f"{name}.xlsx")


def _require_rows(upload: Upload) -> None:
    if upload.purged_at:
        raise Conflict(Message("This upload's file and rows have been deleted."))
    if not upload.total:
        raise Conflict(Message("There is no report until the file's rows have been checked."))


def all_rows(upload: Upload) -> Response:
    """Send every row of an upload as CSV."""
    _require_rows(upload)
    return csv_download(
        report.all_rows_as_csv(mount().services, upload, request_language()), f"upload-{upload.id}-rows"
    )


def error_report(upload: Upload, suffix: str) -> Response:
    """Send an upload's error report. `suffix` is "csv" or "xlsx"."""
    _require_rows(upload)
    services, name = mount().services, f"upload-{upload.id}-errors"
    if suffix == "xlsx":
        return xlsx_download(lambda out: report.as_xlsx(services, upload, out, request_language()), name)
    return csv_download(report.as_csv(services, upload, request_language()), name)
