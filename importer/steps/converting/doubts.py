"""Doubts: values that make their row invalid until a person, or the `keep` option, keeps them as they are."""

from importer.schema.problems import DOUBTS, Problem
from importer.store import problems as problem_store
from importer.store.upload_state import MadeFix, Upload

KEEP = "keep"  # the action in Review


def blocking_unless_kept(upload: Upload, problem: Problem) -> Problem:
    """Return a doubt as a warning if it has been kept, and otherwise as a problem that blocks its row.

    A problem whose code is not in DOUBTS is returned unchanged.
    """
    if problem.code not in DOUBTS:
        return problem
    by_option = not {problem.code, f"{problem.field}={problem.code}"}.isdisjoint(upload.reading.keep)
    is_kept = by_option or any(fix.action == KEEP and _covers(fix, problem) for fix in upload.fixes)
    return problem._replace(warning=is_kept)


def _covers(fix: MadeFix, problem: Problem) -> bool:
    if (fix.field, fix.code) != (problem.field, problem.code):
        return False
    value = problem_store.as_kept(problem.value)
    return value not in fix.besides if fix.value is None else value == fix.value
