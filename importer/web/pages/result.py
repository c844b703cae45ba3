"""Serve the result page, which shows every row's outcome once an upload has ended."""

from flask import render_template

from importer.errors import Refused
from importer.mount import mount
from importer.privacy.viewing import may_correct
from importer.sync import queries as sync_queries
from importer.uploads import available_actions, summary
from importer.uploads import queries as upload_queries
from importer.uploads.upload import Upload
from importer.web.access import newest_uploads, visible_uploads
from importer.web.pages.grid import Grid
from importer.web.pages.upload_frame import frame_context


def render(upload: Upload, refusal: Refused | None) -> str:
    services, counts = mount().services, upload.counts
    kept_rows = upload.kept
    if kept_rows:  # undo's count includes retired records, which have no row in the file
        kept_rows -= sync_queries.count_outcomes(services.connection, upload.id).get(sync_queries.KEPT, 0)
    tabs = {f"outcome:{name}": counts[name] for name in upload.outcomes} | {
        "kept": kept_rows,
        "all": upload.total,
    }
    first_tab = next((tab for tab in ("kept", "outcome:failed", *tabs) if tabs[tab]), "all")
    has_rows = upload.total and not upload.purged_at
    return render_template(
        "importer/result.html",
        **frame_context(upload, refusal),
        refusal=refusal,
        counts=counts,
        kept_rows=kept_rows,
        outcomes=upload.outcomes,
        grid=Grid(upload, tabs, first_tab) if has_rows and not upload.is_bundle else None,
        has_rows=has_rows,
        may_correct=may_correct(services, upload),
        message_of=summary.message,
        how_read=summary.how_it_was_read(upload),
        why_no_undo=available_actions.why_no_undo(services, upload) if upload.records_written else None,
        corrections=newest_uploads(visible_uploads(upload_queries.correcting(upload.id)), limit=10),
    )
