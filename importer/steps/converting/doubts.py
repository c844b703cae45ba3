"""Doubts: values that make their row invalid until a person, or the `keep` option, keeps them as they are."""

from collections.abc import Sequence

from importer.schema.fields.damaged_codes import is_short_date_text
from importer.schema.problems import DOUBTS, Problem, keep_word
from importer.steps.runtime.upload_work import Run
from importer.store import problems as problem_store
from importer.store.upload_state import MadeFix, Upload

KEEP = "keep"  # the action in Review
# These rest on how a workbook held the cell, or on the rest of its column. An error report shows neither.
_OF_WORKBOOK_CELLS = ("date_in_text", "lost_digits")


def blocking_unless_kept(upload: Upload, problem: Problem) -> Problem:
    """Return a doubt as a warning if it has been kept, and otherwise as a problem that blocks its row.

    A problem whose code is not in DOUBTS is returned unchanged.
    """
    if problem.code not in DOUBTS:
        return problem
    by_option = not {problem.code, keep_word(problem.field, problem.code)}.isdisjoint(upload.mapping.keep)
    is_kept = by_option or any(fix.action == KEEP and _covers(fix, problem) for fix in upload.fixes)
    return problem._replace(warning=is_kept)


def doubts_of_first_upload(run: Run, name: str, texts: Sequence[str]) -> dict[str, Problem]:
    """Return, by text, the doubts that the file which this one corrects had about any of these texts."""
    short = sorted(
        {
            text
            for text in texts
            if (len(text) < 40 and text[:4].isdecimal() and text.isascii() and text.isprintable())
            or is_short_date_text(text)
        }
    )
    assert run.upload.parent_id is not None
    found = problem_store.blocking_with_values(
        run.connection, run.upload.parent_id, name, _OF_WORKBOOK_CELLS, short
    )
    return {problem.value: problem._replace(warning=True) for problem in found}


def _covers(fix: MadeFix, problem: Problem) -> bool:
    if (fix.field, fix.code) != (problem.field, problem.code):
        return False
    value = problem_store.as_kept(problem.value)
    return value not in fix.besides if fix.value is None else value == fix.value
