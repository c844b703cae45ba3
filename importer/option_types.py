"""Check a declaration's options against their type annotations.

Python takes any function or non-empty text as true, so `export=lambda actor: False` or `export="no"` would
allow an export. Such a mistake must stop the app at start.
"""

from collections import abc
from dataclasses import fields
from decimal import Decimal
from functools import cache
from numbers import Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from importer.errors import SetupError

# These options may hold lazy strings, such as Flask-Babel's.
_TRANSLATABLE = {"label", "singular", "plural", "description", "help", "aliases"}
_LISTS = (abc.Sequence, abc.Iterable, abc.Collection, list, tuple)
_MAPPINGS = (abc.Mapping, dict)
_DESCRIPTIONS: dict[Any, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    Decimal: "a number",
    str: "text",
    type: "a class",
    abc.Callable: "a function",
    **dict.fromkeys(_MAPPINGS, "a dict"),
}

_annotations_of = cache(get_type_hints)


def check_option_types(owner: str, annotated: Any, options: abc.Mapping[str, Any]) -> None:
    """Raise SetupError for the first option whose value does not fit its annotation.

    `annotated` is the function, dataclass or TypedDict that declares the options. An option that it does not
    annotate is not checked. `owner` starts the message, as in "Resource 'users'".
    """
    annotations = _annotations_of(annotated)
    for name, value in options.items():
        if name in annotations and not _fits(value, annotations[name], name in _TRANSLATABLE):
            wanted = _describe_type(annotations[name])
            raise SetupError(f"{owner}: {name} is {_describe_value(value)}. Give {wanted}.")


def check_dataclass_types(owner: str, annotated: type, declaration: Any) -> None:
    """Check every attribute of a dataclass instance, as `check_option_types` does.

    `annotated` is Importer's own class: a host's subclass may have annotations that cannot be evaluated.
    """
    options = {field.name: getattr(declaration, field.name) for field in fields(declaration)}
    check_option_types(owner, annotated, options)


def _fits(value: Any, annotation: Any, may_be_lazy: bool) -> bool:
    kind, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if annotation is Any:
        return True
    if kind in (Union, UnionType):
        return any(_fits(value, option, may_be_lazy) for option in arguments)
    if kind is Literal:
        return value in arguments
    if kind is str:
        return isinstance(value, str) or (may_be_lazy and _is_lazy_text(value))
    if kind in (int, float):
        return isinstance(value, int if kind is int else Real | Decimal) and not isinstance(value, bool)
    if kind in _LISTS:
        return _list_fits(value, arguments[0] if arguments else Any, may_be_lazy)
    if kind in _MAPPINGS:
        return isinstance(value, abc.Mapping)
    return isinstance(value, kind)


def _list_fits(value: Any, item_type: Any, may_be_lazy: bool) -> bool:
    if isinstance(value, str):  # one name stands for a list of one
        return item_type is str
    if isinstance(value, abc.Iterator):  # looking at its items would use them up
        return True
    return isinstance(value, abc.Iterable) and all(_fits(item, item_type, may_be_lazy) for item in value)


def _is_lazy_text(value: Any) -> bool:
    """Accept any object that defines its own text, and None, which asks for the default."""
    return value is None or any("__str__" in vars(base) for base in type(value).__mro__[:-1])


def _describe_type(annotation: Any) -> str:
    kind, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        options = [_describe_type(option) for option in arguments if option is not NoneType]
        return " or ".join(dict.fromkeys(options))
    if kind is Literal:
        return " or ".join(map(repr, arguments))
    if kind in _LISTS:
        return f"a list, each item {_describe_type(arguments[0])}" if arguments else "a list"
    return _DESCRIPTIONS.get(kind) or f"a {kind.__name__}"


def _describe_value(value: Any) -> str:
    """Describe a wrong value without quoting a collection or a long text, which may hold a secret."""
    if value is None or isinstance(value, int | float) or (isinstance(value, str) and len(value) <= 20):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"a list of {', '.join(dict.fromkeys(type(item).__name__ for item in value)) or 'nothing'}"
    return (
        "a function" if callable(value) and not isinstance(value, type) else f"of type {type(value).__name__}"
    )
