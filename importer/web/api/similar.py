"""Serve `/api/bulk_uploads/ID/similar`: list an upload's near-duplicates, and decide them."""

from dataclasses import asdict

from importer.errors import Refused
from importer.i18n.messages import Message
from importer.mapping.option_parsing import parse_whole_number
from importer.mount import mount
from importer.resources import permissions
from importer.review.edits import INLINE_ROWS, Review
from importer.similar import choices
from importer.uploads.context import UploadContext
from importer.uploads.queries import LARGEST_ID
from importer.uploads.upload import Upload
from importer.web.access import actor
from importer.web.api.common import (
    AFTER,
    LIMIT,
    REVISION,
    SUMMARY,
    UPLOAD,
    current_summary,
    seen_revision,
    url_with,
)
from importer.web.api.options import Json, Option, one_of, switch
from importer.web.api.route import Route, json_answer
from importer.web.api.schemas import page_of
from importer.web.permissions import needs


@needs()
def near_duplicates(upload: Upload, options: Json) -> Json:
    """List the new rows that look like a stored record or an earlier row, a page at a time."""
    limit = options["limit"]
    pairs = choices.page(UploadContext(mount().services, upload), options["after"], limit + 1)
    next_url = url_with(after=pairs[limit - 1].number) if len(pairs) > limit else None
    return {"items": list(map(asdict, pairs[:limit])), "next": next_url}


@needs("upload")
def choose_similar(upload: Upload, options: Json) -> Json:
    """Say that near-duplicates are the same record as their lookalikes, or new records."""
    services, remember = mount().services, options["remember"]
    if remember:
        permissions.require(actor(), "profiles", services.resources[upload.resource])
    review = Review(services, upload, actor(), seen_revision(options))
    review.choose_similar(options["numbers"], options["choice"], remember=remember)
    return current_summary(upload)


def _parse_numbers(given: object) -> list[int]:
    numbers = given if isinstance(given, list) else [given]
    if not 0 < len(numbers) <= INLINE_ROWS:
        raise Refused(Message("Give from 1 to {most:,} numbers.", most=INLINE_ROWS))
    return [parse_whole_number(number, "numbers", LARGEST_ID) for number in numbers]


_NUMBERS = Option(
    "numbers",
    "The `number` of each near-duplicate.",
    {"type": "array", "items": {"type": "integer", "minimum": 1}, "minItems": 1, "maxItems": INLINE_ROWS},
    _parse_numbers,
    required=True,
    repeatable=True,
)

ROUTES = [
    Route(
        "GET",
        f"{UPLOAD}/similar",
        near_duplicates,
        json_answer("A page of near-duplicates.", page_of("NearDuplicate")),
        query=[LIMIT, AFTER],
    ),
    Route(
        "POST",
        f"{UPLOAD}/similar",
        choose_similar,
        SUMMARY,
        body=[
            _NUMBERS,
            one_of(
                "choice",
                "What the rows are. `undecided` takes a choice back.",
                choices.CHOICES,
                required=True,
            ),
            switch(
                "remember", "Once the upload is accepted, its profile makes the same choice for later files."
            ),
            REVISION,
        ],
    ),
]
