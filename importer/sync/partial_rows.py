"""Read a few fields of rows whose other cells do not matter: a flagged row's key, or a row's `within`."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace

from importer.mapping.field_cells import Lines
from importer.pipeline.transform import rows_to_write
from importer.resources.resource import Row
from importer.targets.target import Values
from importer.uploads.context import UploadContext


def read_fields(
    ctx: UploadContext,
    names: Sequence[str],
    numbers: Sequence[int],
    lines: Lines,
    conventions: Mapping[str, str | None] | None = None,
) -> tuple[list[Row], list[Values]]:
    """Convert these fields, and the key. Return the rows, and their values as the model would keep them.

    A resource's transform may change any field by any other, so with a transform the whole row is read.
    """
    if not ctx.resource.transform:
        mapping, wanted = ctx.upload.mapping, {*file_fields(ctx, names), *ctx.binding.key_fields}
        narrowed = replace(
            mapping,
            sources={name: columns for name, columns in mapping.sources.items() if name in wanted},
            fixed={name: text for name, text in mapping.fixed.items() if name in wanted},
            splits={name: pattern for name, pattern in mapping.splits.items() if name in wanted},
        )
        ctx = copy.copy(ctx)  # it shares what has been learnt about the tables
        ctx.upload = replace(ctx.upload, mapping=narrowed)
    rows = rows_to_write(ctx, numbers, lines, conventions)
    if ctx.target and ctx.target.has_validators:
        return rows, [ctx.target.apply_validators(row.values)[0] for row in rows]
    return rows, [row.values for row in rows]


def unreadable(ctx: UploadContext, row: Row, names: Sequence[str]) -> bool:
    """Say whether a problem leaves the row's values for these fields in doubt."""
    if not row.blocked:
        return False
    wanted = file_fields(ctx, names)
    return bool(ctx.resource.transform) or any(
        problem.field in wanted and not problem.warning for problem in row.problems
    )


def file_fields(ctx: UploadContext, names: Sequence[str]) -> set[str]:
    """Return the fields as a file has them, where a lookup by several columns is several fields."""
    return {field for name in names for field in ctx.binding.file_fields_of(name)}
