"""Define the command `run`, which takes a file from upload to import in this process."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import click

from importer.bundles import workbooks
from importer.bundles.declaration import Bundle
from importer.bundles.options import parse_options_for
from importer.cli import importing
from importer.cli.terminal import (
    actor_option,
    in_app,
    json_option,
    operator,
    printable,
    require_of_roles,
    role_option,
)
from importer.errors import Refused
from importer.formats.writers import TooBigForXlsx, write_workbook
from importer.i18n.languages import ENGLISH
from importer.mapping.option_parsing import (
    UPLOAD_OPTION_NAMES,
    check_upload_options,
    parse_named_values,
)
from importer.mount import mount
from importer.resources.resource import MODES, TUNING_LIMITS
from importer.review import error_report
from importer.services import Services
from importer.uploads.acceptance import refusal_to_accept
from importer.uploads.python_sources import seekable
from importer.uploads.receive import check_resource, receive
from importer.uploads.submission import Submission, check_mode, check_tuning
from importer.uploads.upload import Upload
from importer.worker.runners.forked_validation import validation_helper
from importer.worker.runners.inline import work_until_idle


@click.command()
@click.argument("resource")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@json_option
@click.option("--dry-run", is_flag=True, help="Stop once the rows are checked.")
@importing.allow_invalid_option
@click.option("--sync", is_flag=True, help="Retire or delete the records that the file lacks.")
@importing.allow_missing_option
@importing.strict_option
@click.option("--mode", type=click.Choice(MODES), help="What to do with records that exist.")
@click.option(
    "--errors",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="OUT.csv",
    help="Write the error report here; as a workbook if it ends in .xlsx.",
)
@click.option("--param", multiple=True, metavar="NAME=VALUE", help="One of the resource's parameters.")
@click.option(
    "--map",
    multiple=True,
    metavar="COLUMN=FIELD",
    help="COLUMN may be a position, like #3. An empty FIELD ignores it.",
)
@click.option("--fixed", multiple=True, metavar="FIELD=VALUE", help="One value for every row.")
@click.option("--translate", multiple=True, metavar="FIELD:FROM=TO", help="Read the whole cell FROM as TO.")
@click.option("--split", multiple=True, metavar="'COLUMN={a} / {b}'", help="One column feeds several fields.")
@click.option("--join", multiple=True, metavar="'FIELD={Last}, {First}'", help="Columns feed one field.")
@click.option(
    "--fill-down", multiple=True, metavar="COLUMN", help="A blank cell takes the nearest value above."
)
@click.option("--only", multiple=True, metavar="COLUMN=VALUE", help="Leave out the rows with other values.")
@click.option(
    "--remove-when", multiple=True, metavar="COLUMN=VALUE", help="These rows retire or delete their record."
)
@click.option(
    "--unpivot",
    multiple=True,
    metavar="'A,B=FIELD:FIELD'",
    help="Each filled cell of A and B makes a row. The fields get its header and its value.",
)
@click.option(
    "--profile", metavar="NAME", help="Read the file as this profile says; - for none. Other flags win."
)
@click.option("--save-profile", metavar="NAME", help="Keep how this file is read, once its rows are checked.")
@click.option("--source", metavar="NAME", help="The system that the file's source ids come from.")
@click.option(
    "--sheet", multiple=True, metavar="[PART=]NAME", help="The workbook's sheet, or that of a bundle's part."
)
@click.option("--skip-part", multiple=True, metavar="NAME", help="Import a bundle without this part.")
@click.option(
    "--header-row", multiple=True, metavar="NUMBER", help="The row that names the columns; 0 if none does."
)
@click.option("--encoding", metavar="NAME", help="A text file's encoding, such as cp1252.")
@click.option("--delimiter", metavar="CHARACTER", help="Or comma, semicolon, tab, pipe or space.")
@click.option(
    "--quotes",
    metavar="double|single|backslash|none",
    help="What quotes a text file's cells. They are then trusted.",
)
@click.option("--hidden-rows", metavar="skip|keep", help="What to do with hidden and filtered-out rows.")
@click.option("--null", multiple=True, metavar="WORD", help="This whole cell is blank, in every column.")
@click.option("--two-digit-years", metavar="past|future", help="Whether a year such as 48 is 1948 or 2048.")
@click.option(
    "--date-order",
    multiple=True,
    metavar="[COLUMN=]dmy|mdy|ymd",
    help="Whether the day, the month or a two-digit year comes first.",
)
@click.option("--decimal", multiple=True, metavar="[COLUMN=]point|comma", help="The decimal mark.")
@click.option(
    "--keep",
    multiple=True,
    metavar="[FIELD=]DOUBT",
    help="Import values with this doubt, such as lost_zeros, as they are.",
)
@click.option("--chunk-size", metavar="ROWS", help="Rows to a commit.")
@click.option("--concurrency", metavar="CHUNKS", help="Chunks at once, up to the resource's own limit.")
@click.option("--max-attempts", metavar="TRIES", help="Tries for a row that fails for a passing reason.")
@click.option("--comment", default="", help="Shown with the upload.")
@actor_option
@role_option
@click.option("--tenant", metavar="ID", help="Act for this tenant.")
@in_app
def run(resource: str, file: Path, as_json: bool, errors: Path | None, **options: Any) -> None:
    """Check FILE and import it into RESOURCE, in this process. FILE may be -, for standard input."""
    mount().require_upgraded()
    services = importing.inline_services()
    submission = _submission(services, resource, file, options)
    needed = ("upload",) if options["dry_run"] else ("upload", "accept")
    require_of_roles(submission.actor, services.resources[resource], *needed)
    _check_report_path(errors, file)
    if (
        errors
        and isinstance(services.resources[resource], Bundle)
        and errors.suffix.lower() not in (".xlsx", ".zip")
    ):
        raise click.BadParameter(
            "A bundle's report is a workbook. End it in .xlsx, or in .zip.", param_hint="--errors"
        )
    # Open the file first, so that Ctrl-C still acts at once while a pipe is being read.
    with _open_seekable(file, services) as content, importing.work_session(as_json) as interrupted:
        upload, refusal_message = _stage_and_import(
            services, receive(services, submission, content), options, interrupted
        )
    importing.report_and_exit(
        services,
        upload,
        refusal_message,
        as_json=as_json,
        strict=options["strict"],
        allow_invalid=options["allow_invalid"],
        goal="staged" if options["dry_run"] else "processed",
        report_error=_write_report(services, upload, errors) if errors and upload.total else None,
    )


@contextmanager
def _open_seekable(path: Path, services: Services) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        try:
            file = cast(BinaryIO, stack.enter_context(click.open_file(path, "rb")))
            content = stack.enter_context(seekable(file, services.settings.limits))
        except OSError as error:
            raise Refused(f"Cannot read {path}: {error.strerror}.") from None
        yield content


def _submission(services: Services, resource: str, file: Path, options: dict[str, Any]) -> Submission:
    """Check the command's options and build the submission. A bad option is a usage error."""
    try:
        check_resource(services, resource)
        actor = operator(options["actor"], options["tenant"], options["roles"])
        binding = services.binding_for_actor(resource, actor)
        reading = parse_options_for(binding.resource, {name: options[name] for name in UPLOAD_OPTION_NAMES})
        if not binding.parts:  # each part checks its own
            check_upload_options(binding, reading)
        return Submission(
            resource,
            actor,
            filename="standard input" if file == Path("-") else file.name,
            channel="command",
            comment=options["comment"],
            mode=options["mode"] and check_mode(binding, options["mode"], options["sync"]),
            sync=options["sync"],
            params=parse_named_values(options["param"], "param"),
            reading=reading,
            tuning=check_tuning(binding, {name: options[name] for name in TUNING_LIMITS}),
        )
    except Refused as refusal:
        raise click.UsageError(printable(str(refusal))) from None


def _stage_and_import(
    services: Services, upload: Upload, options: dict[str, Any], interrupted: Callable[[], bool]
) -> tuple[Upload, str | None]:
    """Stage the upload and, unless this is a dry run, accept and import it.

    Return the upload as it ended, and the reason if it was not accepted.
    """
    with validation_helper(services, upload):
        upload = work_until_idle(services, upload.id, stopping=interrupted)
    if interrupted():
        return importing.abandon(services, upload, upload.actor), None
    if upload.status != "staged":
        return upload, None
    allowed = {name: options[name] for name in ("allow_invalid", "allow_missing")}
    if options["dry_run"]:
        refusal = refusal_to_accept(services, upload, **allowed)
        return upload, importing.with_flag(refusal) if refusal else None
    return importing.accept_and_import(services, upload, upload.actor, interrupted, **allowed)


def _check_report_path(path: Path | None, file: Path) -> None:
    """Check the path of `--errors` before the import, since afterwards it would be too late to refuse."""
    if path and not path.absolute().parent.is_dir():
        raise click.BadParameter(f"There is no folder {str(path.parent)!r}.", param_hint="--errors")
    if path and path.exists() and file.exists() and path.samefile(file):
        raise click.BadParameter("The report would overwrite the file being imported.", param_hint="--errors")


def _write_report(services: Services, upload: Upload, path: Path) -> str | None:
    """Write the error report. If that fails, return the reason."""
    try:
        with path.open("wb") as out:
            if upload.is_bundle and path.suffix.lower() == ".zip":
                workbooks.write_zip(out, workbooks.report_files(services, upload, ENGLISH))
            elif upload.is_bundle:
                write_workbook(out, workbooks.report_sheets(services, upload, ENGLISH))
            elif path.suffix.lower() == ".xlsx":
                error_report.as_xlsx(services, upload, out)
            else:
                out.writelines(error_report.as_csv(services, upload))
    except (OSError, TooBigForXlsx) as error:
        return f"The error report could not be written: {getattr(error, 'strerror', None) or error}"
    return None
