"""Write a resource's records as text: for the records page, for an export, and as an empty template."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

from importer.db.backends.stored_values import plain
from importer.formats.escaping import SOURCE_COLUMN
from importer.formats.writers import Sheet, TemplateColumn, csv_chunks, write_xlsx
from importer.i18n.messages import Message, joined
from importer.privacy.masks import MASK
from importer.privacy.sensitive import sensitive_fields, sensitive_id_positions
from importer.resources.binding import Binding
from importer.resources.context import Actor, Context
from importer.resources.permissions import can
from importer.services import Services
from importer.source_ids.export import ExportedSourceIds, usual_source
from importer.source_ids.lookups import RecordsBySourceId, related_records
from importer.targets.json_columns import stored_text
from importer.targets.records import Record, Records, record_id
from importer.targets.soft_deletes import count_shown, hidden_among, page_of_shown
from importer.uploads.parameters import resolve_params

EXPORTED_AT_ONCE = 2000


def template_columns(binding: Binding) -> list[TemplateColumn]:
    """Describe each field as a column of the empty template."""
    columns = []
    for field in binding.fields.values():
        need = Message("Required") if field.required else Message("Optional")
        if (
            binding.parent
            and field.name in binding.parent.fields
            and binding.parent.binding.fields[field.name].required
        ):
            need = Message("Required on one row of each new record")
        note = joined([need, field.describe(), field.help], ". ")
        as_text = field.is_text or field.name in binding.relations
        columns.append(TemplateColumn(field.label, note, field.options, as_text))
    return columns


class _ParamsProbe(dict[str, Any]):
    """Parameters that raise on being read, to find out whether a scope depends on them."""

    def __getitem__(self, name: str) -> Any:
        raise LookupError(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name]


def needs_params(services: Services, resource: str, actor: Actor) -> bool:
    """Say whether the resource's records can be listed only once its parameters are given."""
    binding = services.binding_for_actor(resource, actor)
    try:
        if binding.params and binding.shape:
            Records(binding, binding.shape, services.host_context(resource, actor, _ParamsProbe()))
    except LookupError:
        return True
    return False


def records_context(
    services: Services, binding: Binding, actor: Actor, param_texts: Mapping[str, str]
) -> Context:
    """Return the context in which an actor reads records. Raise Refused if a needed parameter is wrong."""
    name = binding.resource.name
    uses_params = needs_params(services, name, actor) or not binding.params
    return services.host_context(
        name, actor, resolve_params(services, binding, actor, param_texts) if uses_params else {}
    )


class Listing:
    """The records that an actor may see. Raises Refused if a parameter that the scope needs is wrong.

    Unless the actor can `reveal` them, sensitive fields are masked on a page and left out of an export.
    `source` names the system whose source ids are shown. By default it is the `usual_source`.
    """

    def __init__(
        self,
        services: Services,
        resource: str,
        actor: Actor,
        param_texts: Mapping[str, str],
        source: str | None = None,
    ) -> None:
        self._services = services
        self._binding = binding = services.binding_for_actor(resource, actor)
        assert binding.shape is not None
        context = records_context(services, binding, actor, param_texts)
        self._records = Records(binding, binding.shape, context)
        if source is None:
            source = usual_source(services, [binding], actor)
        self._related = {
            name: related_records(relation, context, services.secret_keys, lambda: source)
            for name, relation in binding.relations.items()
        }
        self._source_ids = ExportedSourceIds(services, self._records, self._related, context, source)
        self._parents = (
            (parent := binding.parent)
            and parent.binding.shape
            and Records(parent.binding, parent.binding.shape, context)
        )
        self._stored = [name for name in binding.fields if name not in binding.not_stored]
        self.labels = [binding.fields[name].label for name in binding.exported_fields]
        self._hidden = set() if can(actor, "reveal", binding.resource) else set(sensitive_fields(binding))
        self._exported = [name for name in binding.exported_fields if name not in self._hidden]
        self._header = ["import_row", *(binding.fields[name].label for name in self._exported)]
        # An export names its source, or on its return its ids would be taken for new ones.
        self._source_cells = [source] if source and binding.uses_source_ids else []
        if self._source_cells:
            self._header.append(SOURCE_COLUMN)
        self.has_masks = bool(self._hidden)
        self.has_ids = bool(self._records.identity) and not (self._hidden and sensitive_id_positions(binding))

    def count(self) -> int:
        shown = count_shown(self._records.scoped)
        return self._records.count() if shown is None else shown

    def page(self, offset: int, limit: int) -> list[tuple[Any, Sequence[str]]]:
        """Return a page of records, each as its id and its cells' texts."""
        if (shown := page_of_shown(self._records.scoped, offset, limit)) is None:
            records = self._records.page(self._stored, limit, offset=offset)
        else:
            records = [
                record for matches in self._records.by_identity(shown, self._stored) for record in matches
            ]
        ids = (record_id(record.identity) for record in records)
        return list(zip(ids, self._texts(records, self._binding.exported_fields), strict=True))

    def as_csv(self) -> Iterator[bytes]:
        return csv_chunks(self._header, self._lines())

    def as_xlsx(self, out: BinaryIO) -> None:
        write_xlsx(out, *self.as_sheet())

    def as_sheet(self) -> Sheet:
        return Sheet(self._header, ((line, ()) for line in self._lines()))

    def _lines(self) -> Iterator[list[str]]:
        """Yield every record as a numbered line, holding no transaction open while the caller writes."""
        count, after = 0, None
        while records := self._records.page(
            self._stored, EXPORTED_AT_ONCE, after=after, offset=0 if after else count
        ):
            hidden = hidden_among(
                self._records.scoped, self._records.identity, [record.identity for record in records]
            )
            shown = [record for record in records if record.identity not in hidden]
            self._source_ids.add_missing(shown)
            lines = self._texts(shown, self._exported)
            self._services.session().rollback()
            for texts in lines:
                count += 1
                yield [str(count + 1), *texts, *self._source_cells]
            after = records[-1].identity if self._records.shape.primary_key else None

    def _texts(self, records: list[Record], fields: Sequence[str]) -> list[Sequence[str]]:
        """Return the texts of these fields of each record. They may include the fields of its parent."""
        binding = self._binding
        values = {name: [record.values[name] for record in records] for name in self._stored}
        if binding.parent and self._parents:
            ids, names = list(map(plain, values[binding.parent.lookup])), binding.parent.fields
            parents = self._parents.by_value(
                binding.relations[binding.parent.lookup].id, set(ids) - {None}, names
            )
            values |= {
                name: [parents[id].values[name] if id in parents else None for id in ids] for name in names
            }
        texts = self._source_ids.own_column(records)
        for name, field_values in values.items():
            texts |= self._cells(name, field_values)
        texts |= dict.fromkeys(self._hidden, [MASK] * len(records))
        return list(zip(*(texts[name] for name in fields), strict=True))

    def _cells(self, name: str, values: list[Any]) -> dict[str, list[str]]:
        """Return the texts of one stored value for many records, by field.

        A lookup by several columns gives several fields.
        """
        if name not in self._related:
            return {name: [stored_text(self._binding.fields[name], value) for value in values]}
        if isinstance(related := self._related[name], RecordsBySourceId):
            return {name: related.cells(values)}
        if len(parts := self._binding.file_fields_of(name)) == 1:
            return {name: self._related[name].display(values)}
        parts_by_id = self._related[name].parts_of(set(ids := list(map(plain, values))) - {None})
        return {
            part: [parts_by_id[id][index] if id in parts_by_id else "" for id in ids]
            for index, part in enumerate(parts)
        }
