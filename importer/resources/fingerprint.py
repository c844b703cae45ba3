"""Fingerprint what a resource declares, to notice a deploy that comes between Review and the import.

An upload stores the fingerprint under which it was validated. If that differs later, a staged upload goes
back to Review, and a running import may stop. So the same resource must give the same digests in every
process and in every release of Importer. `test_released_fingerprints.py` checks recorded digests.

A digest is the hash of a *description*: nested lists of plain values, made by `_describe`.

- A built-in field is described by its `_fingerprint_name` and `_fingerprint_keys`.
- A host's functions and fields are described by their code, since nothing else shows that they changed.
- Whatever may differ between processes, such as an address in memory, is left out.

The order and the nesting of a description are part of the stored format.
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

from importer.fields import Field
from importer.fields.base import is_built_in
from importer.fields.column_types import Storage
from importer.resources.binding import Binding
from importer.resources.resource import Inferred

# Options that change only what people read.
_COSMETIC_OPTIONS = {"label", "help", "aliases", "plural", "sensitive"}
# Options that may refuse a value, which the import notices by itself, but never change one.
_LIMIT_OPTIONS = {
    "required",
    "validators",
    "minimum",
    "maximum",
    "max_change",
    "max_length",
    "precision",
    "pattern",
    "create",
}

# Types whose repr says all there is to say.
_PLAIN_TYPES = (type(None), str, int, float, bytes, Decimal, Enum, re.Pattern, dt.timedelta, dt.tzinfo, range)
# Types that count as a module's constant, when its name is in capitals.
_CONSTANT_TYPES = (str, int, Decimal, tuple, frozenset, list, set, dict, re.Pattern)
# Below this depth only a value's class is described, which also ends circular references.
_MAX_DEPTH = 8

# Classes of the public API that a host's function may hold. Their names cannot change.
_PUBLIC_CLASS_NAMES = {
    *("Actor", "Context", "Doubtful", "Feed", "Importer", "Inferred", "Invalid", "Missing", "Param"),
    *("Refused", "Rejected", "Resource", "Row", "SetupError"),
}
# Stands for any other class or function of Importer's, so that its name and code are free to change.
_INTERNAL = "internal"


class Declaration(NamedTuple):
    """The digests that make up a resource's fingerprint."""

    verdicts: str  # of everything that can change a row's validity or its values
    key: str  # of the table, and how a record is found in it
    values: dict[str, str]  # by field: of how a cell becomes its value, and where that goes


def declaration_of(binding: Binding) -> Declaration:
    """Compute the fingerprint of a resource that is bound to its table."""
    key = digest(binding.shape and binding.shape.table.fullname, binding.key)
    return Declaration(_validation_digest(binding, key), key, _value_digests(binding))


def digest(*parts: Any) -> str:
    """Hash the description of these values."""
    return hashlib.sha256(repr(_describe(parts, 0)).encode(errors="replace")).hexdigest()[:16]


def _validation_digest(binding: Binding, key_digest: str) -> str:
    """Digest everything that can change a row's validity or its values."""
    resource = binding.resource
    is_shared = isinstance(resource.scope, Mapping) and not resource.scope  # filters as little as no scope
    result = digest(
        key_digest,
        binding.fields,
        binding.columns,
        resource.check,
        None if is_shared else resource.scope,
        resource.defaults,
        [(param.fills, field) for param, field in binding.params],
        [(relation.by, relation.by_field, relation.id) for relation in binding.relations.values()],
        [
            (name, column.nullable, sorted(map(str, column.foreign_keys)))
            for name, column in binding.columns.items()
        ],
        _model_validators(binding),
    )
    # An optional feature is added only where it is used, so other resources keep their digests.
    if resource.transform:
        result = digest(result, resource.transform)
    if resource.similar:
        result = digest(result, resource.similar)
    if parent := binding.parent:
        result = digest(result, parent.binding.fields, parent.binding.columns)
    if missing := binding.missing:
        result = digest(result, missing.set, missing.restore)
        if missing.within:
            result = digest(result, missing.within)
    return result


def _model_validators(binding: Binding) -> list[tuple[str, str]]:
    """Digest each `@validates` method of the model, if records are written through the ORM."""
    mapper = binding.shape.mapper if binding.shape and binding.uses_orm else None
    if mapper is None:
        return []
    return sorted((name, digest(validator)) for name, (validator, *_) in mapper.validators.items())


def _value_digests(binding: Binding) -> dict[str, str]:
    """Digest, for each field, how a cell becomes its value and which column receives it.

    The options of a host's own field, and the resource's transform, are left out: the import compares the
    values that they give with Review's, row by row.
    """
    declared = dict(zip(binding.resource.field_names, binding.resource.declared, strict=True))
    digests = {}
    for name, field in (binding.fields | binding.derivable).items():
        options = _options_of(declared.get(name, field)) if is_built_in(type(field)) else {}
        conversion = _without(options, _LIMIT_OPTIONS)
        digests[name] = digest(_class_name(type(field)), conversion, binding.columns.get(name))
    if missing := binding.missing:
        for name in {**missing.set, **missing.restore}:
            digests[name] = digest(digests.get(name), missing.set.get(name), missing.restore.get(name))
    return digests


def _options_of(declared: Field | Inferred | str) -> dict[str, Any]:
    """Return what an entry in a resource's `fields` adds to the fingerprint, by key."""
    if isinstance(declared, str):
        return {}
    if isinstance(declared, Inferred):
        return _without(declared.options, _COSMETIC_OPTIONS)
    attributes = vars(declared)
    options = {} if is_built_in(type(declared)) else _host_attributes(declared)
    for base in filter(is_built_in, type(declared).__mro__):
        for key, attribute in vars(base).get("_fingerprint_keys", {}).items():
            if attribute in attributes:
                options[key] = attributes[attribute]
    return options


def _host_attributes(field: Field) -> dict[str, Any]:
    """Return the attributes that a host's subclass has added to a field.

    A private attribute is Importer's if a built-in class lists it for the fingerprint or gives it a default.
    """
    built_in = set(_COSMETIC_OPTIONS)
    for base in filter(is_built_in, type(field).__mro__):
        built_in.update(vars(base).get("_fingerprint_keys", {}).values())
        built_in.update(name for name in vars(base) if name.startswith("_"))
    return _without(vars(field), built_in)


def _without(options: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in names}


def _class_name(kind: type) -> str:
    """Return a name for a class that no renaming inside Importer can change."""
    if not is_built_in(kind):
        return kind.__qualname__
    if issubclass(kind, Field):
        return kind._fingerprint_name
    if kind is Storage:  # a Json field on an array column holds one
        return "Storage"
    return kind.__name__ if kind.__name__ in _PUBLIC_CLASS_NAMES else _INTERNAL


def _describe(value: Any, depth: int) -> Any:
    """Reduce any value to nested plain values whose repr is the same in every process."""
    kind = type(value)  # not isinstance, which would wake a proxy such as current_app
    describe = partial(_describe, depth=depth + 1)
    if issubclass(kind, _PLAIN_TYPES) or kind is dt.date:
        return repr(value) if " at 0x" not in repr(value) else _class_name(kind)
    if depth > _MAX_DEPTH:
        return _class_name(kind)

    if issubclass(kind, Field):
        return _class_name(kind), describe([_host_methods(kind), _options_of(value)])
    if kind is Inferred:
        return describe([value.name, _options_of(value)])
    if is_built_in(kind):
        return _class_name(kind)

    if issubclass(kind, dict):
        return sorted(repr(describe(item)) for item in value.items())
    if issubclass(kind, list | tuple):
        return [describe(item) for item in value]
    if issubclass(kind, set | frozenset):
        return sorted(repr(describe(item)) for item in value)

    if issubclass(kind, Column):
        return str(value)
    if issubclass(kind, ClauseElement):
        compiled = value.compile()
        return str(compiled), describe(list((compiled.params or {}).values()))

    if issubclass(kind, type):
        return _class_name(value)
    if kind is CodeType:
        return value.co_code, value.co_names, describe(value.co_consts)
    if kind is FunctionType:
        return describe(_function_parts(value))
    if kind is MethodType:
        return describe(value.__func__)
    if kind is partial:
        return describe([value.func, value.args, value.keywords])
    return _class_name(kind), describe(_object_parts(value))


def _host_methods(kind: type, only: str | None = None) -> list[FunctionType]:
    """List the methods of a class and its bases, leaving out Importer's. `only` keeps those of one name."""
    return [
        member
        for base in kind.__mro__
        if not is_built_in(base)
        for name, member in vars(base).items()
        if type(member) is FunctionType and only in (None, name)
    ]


def _object_parts(value: Any) -> list[Any]:
    """Return the code and the plain settings of a callable object, such as a validator.

    Any other object's state is left out, since it may change while the app runs.
    """
    kind = type(value)
    methods = _host_methods(kind, only="__call__")
    state = object.__getattribute__(value, "__dict__") if methods and kind.__dictoffset__ else {}
    return [
        methods,
        {name: setting for name, setting in state.items() if issubclass(type(setting), _PLAIN_TYPES)},
    ]


def _function_parts(function: FunctionType) -> list[Any]:
    """Return what decides a function's result: its code, its defaults, and the values that it refers to."""
    captured = [cell.cell_contents for cell in function.__closure__ or () if "empty" not in repr(cell)[-8:]]
    # Importer's lambdas are a TOML file's variables, such as "$tenant". Only their code tells them apart.
    if is_built_in(function) and function.__name__ != "<lambda>":
        return [_INTERNAL, captured]
    return [
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        captured,
        _globals_used_by(function),
    ]


def _globals_used_by(function: FunctionType) -> dict[str, Any]:
    """Return the constants that a function names, and the functions of its own module that it calls."""
    names, codes = set[str](), [function.__code__]
    for code in codes:  # grows as nested functions are found
        names.update(code.co_names)
        codes += [constant for constant in code.co_consts if type(constant) is CodeType]
    used = {}
    for name in names & function.__globals__.keys():
        value = function.__globals__[name]
        is_helper = type(value) is FunctionType and value.__module__ == function.__module__
        is_constant = name.isupper() and issubclass(type(value), _CONSTANT_TYPES)
        if value is not function and (is_helper or is_constant):
            used[name] = value
    return used
