"""A fingerprint of what a resource declares, to notice a deploy that comes between Review and the import.

It must come out the same in every process that runs the same code, so it leaves out whatever may not.
"""

import datetime as dt
import hashlib
import re
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, Column

from importer.schema.binding import Binding
from importer.schema.fields import Field
from importer.schema.fields.base import is_built_in
from importer.schema.resource import Inferred

_COSMETIC = {"label", "help", "aliases", "plural"}
# These may refuse a value, which the import notices by itself, but never change one.
_LIMITS = {"required", "validators", "minimum", "maximum", "max_length", "precision", "pattern", "create"}
_PLAIN = (type(None), str, int, float, bytes, Decimal, Enum, re.Pattern, dt.timedelta, dt.tzinfo, range)
_CONSTANT = (str, int, Decimal, tuple, frozenset, list, set, dict, re.Pattern)
_DEEPEST = 8


class Declaration(NamedTuple):
    verdicts: str  # all that can change a verdict or a value
    key: str  # the table, and how a record is found in it
    values: dict[str, str]  # by field: how a cell becomes its value, and where that goes


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(_described(parts, 0)).encode(errors="replace")).hexdigest()[:16]


def declaration_of(binding: Binding) -> Declaration:
    resource, shape = binding.resource, binding.shape
    mapper = shape.mapper if shape and binding.uses_orm else None
    key = digest(shape and shape.table.fullname, binding.key)
    scope = None if isinstance(resource.scope, Mapping) and not resource.scope else resource.scope
    verdicts = digest(
        *(key, binding.fields, binding.columns, resource.check, scope, resource.defaults),
        [(param.fills, typed) for param, typed in binding.params],
        [(each.by, each.by_field, each.id) for each in binding.relations.values()],
        [
            (name, column.nullable, sorted(map(str, column.foreign_keys)))
            for name, column in binding.columns.items()
        ],
        sorted((name, digest(validator)) for name, (validator, *_) in mapper.validators.items())
        if mapper
        else (),
    )
    values = {}
    as_declared = dict(zip(resource.field_names, resource.declared, strict=True))
    for name, field in (binding.fields | binding.derivable).items():
        declared = as_declared.get(name, field)
        options = declared.options if isinstance(declared, Inferred) else getattr(declared, "__dict__", {})
        # A host's own field is checked value by value instead.
        kept = _without(options, _COSMETIC | _LIMITS) if is_built_in(type(field)) else {}
        values[name] = digest(type(field).__qualname__, kept, binding.columns.get(name))
    if resource.transform:  # whose values are checked row by row, like those of a host's own field
        verdicts = digest(verdicts, resource.transform)
    if parent := binding.parent:
        verdicts = digest(verdicts, parent.binding.fields, parent.binding.columns)
    if missing := binding.missing:
        verdicts = digest(verdicts, missing.set, missing.restore)
        for name in {**missing.set, **missing.restore}:
            values[name] = digest(values.get(name), missing.set.get(name), missing.restore.get(name))
    return Declaration(verdicts, key, values)


def _without(options: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    return {name: options[name] for name in sorted(options.keys() - names)}


def _described(value: Any, depth: int) -> Any:
    kind = type(value)  # and not isinstance, which would wake a proxy such as current_app
    within = partial(_described, depth=depth + 1)
    if issubclass(kind, _PLAIN) or kind is dt.date:
        return repr(value) if " at 0x" not in repr(value) else kind.__qualname__
    if depth > _DEEPEST:
        return kind.__qualname__
    if issubclass(kind, dict):
        return sorted(map(repr, map(within, value.items())))
    if issubclass(kind, list | tuple):
        return list(map(within, value))
    if issubclass(kind, set | frozenset):
        return sorted(map(repr, map(within, value)))
    if issubclass(kind, Column):
        return str(value)
    if issubclass(kind, ClauseElement):
        return str(compiled := value.compile()), within(list((compiled.params or {}).values()))
    if issubclass(kind, type):
        return value.__qualname__
    return _code_described(value, kind, within)


def _code_described(value: Any, kind: type, within: Any) -> Any:
    if kind is CodeType:
        return value.co_code, value.co_names, within(value.co_consts)
    if kind is FunctionType:
        cells = [cell.cell_contents for cell in value.__closure__ or () if "empty" not in repr(cell)[-8:]]
        return within([value.__code__, value.__defaults__, value.__kwdefaults__, cells, _globals_of(value)])
    if kind is MethodType:
        return within(value.__func__)
    if kind is partial:
        return within([value.func, value.args, value.keywords])
    if kind is Inferred:
        return within([value.name, _without(value.options, _COSMETIC)])
    if is_built_in(kind) and not issubclass(kind, Field):
        return kind.__qualname__
    methods = [
        each
        for base in kind.__mro__
        for name, each in vars(base).items()
        if type(each) is FunctionType
        and not is_built_in(base)
        and (issubclass(kind, Field) or name == "__call__")
    ]
    if issubclass(kind, Field):
        return kind.__qualname__, within([methods, _without(vars(value), _COSMETIC)])
    # A validator may be an object with settings. Any other object's state is its own affair.
    state = object.__getattribute__(value, "__dict__") if methods and kind.__dictoffset__ else {}
    settings = {name: each for name, each in state.items() if issubclass(type(each), _PLAIN)}
    return kind.__qualname__, within([methods, settings])


def _globals_of(function: FunctionType) -> dict[str, Any]:
    """The constants that it names, and the functions of its own module that it calls."""
    names, codes = set[str](), [function.__code__]
    for code in codes:
        names.update(code.co_names)
        codes += [each for each in code.co_consts if type(each) is CodeType]
    return {
        name: value
        for name in names & function.__globals__.keys()
        if (value := function.__globals__[name]) is not function
        and (
            (type(value) is FunctionType and value.__module__ == function.__module__)
            or (name.isupper() and issubclass(type(value), _CONSTANT))
        )
    }
