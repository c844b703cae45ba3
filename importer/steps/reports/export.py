"""A resource's records as text: for the records page, for an export, and as an empty template."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

from importer.messages import Message, joined
from importer.schema.binding import Binding
from importer.schema.context import Actor
from importer.steps.intake.params import resolve_params
from importer.steps.runtime.services import Site
from importer.targets.reader import format_stored
from importer.targets.records import Record, Records, record_id
from importer.targets.related import Related
from importer.writing import TemplateColumn, csv_chunks, write_xlsx

EXPORTED_AT_ONCE = 2000


def template_columns(binding: Binding) -> list[TemplateColumn]:
    columns = []
    for field in binding.fields.values():
        need = Message("Required") if field.required else Message("Optional")
        note = joined([need, field.describe(), field.help], ". ")
        as_text = field.is_text or field.name in binding.relations
        columns.append(TemplateColumn(field.label, note, field.options, as_text))
    return columns


class _Asked(dict[str, Any]):
    """Parameters that raise on being read, to find out whether a scope depends on them."""

    def __getitem__(self, name: str) -> Any:
        raise LookupError(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name]


def needs_params(site: Site, resource: str, actor: Actor) -> bool:
    """Whether the records can be listed only once the resource's parameters are given."""
    binding = site.binding(resource)
    try:
        if binding.params and binding.shape:
            Records(binding, binding.shape, site.context(resource, actor, _Asked()))
    except LookupError:
        return True
    return False


class Listing:
    """The records that an actor may see. Raises Refused if a parameter that the scope needs is wrong."""

    def __init__(self, site: Site, resource: str, actor: Actor, param_texts: Mapping[str, str]) -> None:
        self._site = site
        self._binding = binding = site.binding(resource)
        assert binding.shape is not None
        given = needs_params(site, resource, actor) or not binding.params
        context = site.context(
            resource, actor, resolve_params(site, binding, actor, param_texts) if given else {}
        )
        self._records = Records(binding, binding.shape, context)
        self._related = {name: Related(relation, context) for name, relation in binding.relations.items()}
        self.labels = [field.label for field in binding.fields.values()]

    def count(self) -> int:
        return self._records.count()

    def page(self, offset: int, limit: int) -> list[tuple[Any, Sequence[str]]]:
        """Each record's id and texts."""
        records = self._records.page(list(self._binding.fields), limit, offset=offset)
        return list(
            zip((record_id(record.identity) for record in records), self._texts(records), strict=True)
        )

    def as_csv(self) -> Iterator[bytes]:
        return csv_chunks(["import_row", *self.labels], self._lines())

    def as_xlsx(self, out: BinaryIO) -> None:
        write_xlsx(out, ["import_row", *self.labels], ((line, ()) for line in self._lines()))

    def _lines(self) -> Iterator[list[str]]:
        count, after = 0, None
        while records := self._records.page(
            list(self._binding.fields), EXPORTED_AT_ONCE, after=after, offset=0 if after else count
        ):
            lines = self._texts(records)
            self._site.session().rollback()
            for count, texts in enumerate(lines, count + 1):  # noqa: B020
                yield [str(count + 1), *texts]
            after = records[-1].identity if self._records.shape.primary_key else None

    def _texts(self, records: list[Record]) -> list[Sequence[str]]:
        columns = []
        for name, field in self._binding.fields.items():
            values = [record.values[name] for record in records]
            columns.append(
                self._related[name].display(values)
                if name in self._related
                else [format_stored(field, value) for value in values]
            )
        return list(zip(*columns, strict=True))
