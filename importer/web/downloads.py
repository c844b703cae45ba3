"""Files on their way out. Their names are ours, so no user's text reaches a header."""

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
from importer.web.language import reader

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def csv_download(chunks: Iterator[bytes], name: str) -> Response:
    response = Response(stream_with_context(chunks), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.csv")
    return response


def xlsx_download(write: Callable[[BinaryIO], object], name: str) -> Response:
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    try:
        write(file)
    except TooBigForXlsx as error:
        file.close()
        raise Refused(str(error)) from None
    file.seek(0)
    return send_file(file, XLSX, as_attachment=True, download_name=f"{name}.xlsx")


def _require_rows(upload: Upload) -> None:
    if upload.purged_at:
        raise Conflict(Message("This upload's file and rows have been deleted."))
    if not upload.total:
        raise Conflict(Message("There is no report until the file's rows have been checked."))


def all_rows(upload: Upload) -> Response:
    _require_rows(upload)
    return csv_download(
        report.all_rows_as_csv(mount().services, upload, reader()), f"upload-{upload.id}-rows"
    )


def error_report(upload: Upload, suffix: str) -> Response:
    _require_rows(upload)
    services, name = mount().services, f"upload-{upload.id}-errors"
    if suffix == "xlsx":
        return xlsx_download(lambda out: report.as_xlsx(services, upload, out, reader()), name)
    return csv_download(report.as_csv(services, upload, reader()), name)
