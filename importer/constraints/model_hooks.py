"""Find which attributes a model's own code may set while a record is written.

Review must not run that code, which could have side effects, so it reads the bytecode. Review cannot predict
the value of a column that the code may set.
"""

import dis
from collections.abc import Iterable, Iterator
from inspect import getattr_static
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from sqlalchemy.orm import Mapper, Session

_DEEPEST_CALL = 4
_OWN_PACKAGE = __name__.partition(".")[0]


class Hooks(NamedTuple):
    """What a model's constructor and listeners may do to a record."""

    exist: bool  # if so, they may fill any blank, in ways that their code does not show
    assigned: frozenset[str]  # attribute names


NO_HOOKS = Hooks(False, frozenset())


def hooks_of(mapper: Mapper[Any], session: Session, *, creating: bool) -> Hooks:
    """Inspect the constructor and listeners that run when a record is created, or else when it is updated."""
    manager = mapper.class_manager
    listeners: list[Any] = list(session.dispatch.before_flush)
    if creating:
        listeners += [*mapper.dispatch.before_insert, *manager.dispatch.init, manager.original_init]
    else:
        listeners += mapper.dispatch.before_update
    hooks = list(_host_functions(listeners, mapper.class_))
    validators = [validator for validator, *_ in mapper.validators.values()]
    validating = list(_host_functions(validators, mapper.class_))
    assigned = set()
    for name in mapper.columns.keys():  # noqa: SIM118
        on_set = manager[name].dispatch.set if name in manager else ()
        if listeners_on_set := [
            function for function in _host_functions(on_set, mapper.class_) if function not in validating
        ]:
            hooks += listeners_on_set
            assigned.add(name)
    for function in (*hooks, *validating):
        for code in _codes(function.__code__):
            assigned.update(mapper.columns.keys() if "setattr" in code.co_names else _assigned_in(code))
    return Hooks(bool(hooks), frozenset(assigned))


def _host_functions(roots: Iterable[Any], model: type[Any]) -> Iterator[FunctionType]:
    """Yield the host's functions among `roots`, with the functions that they wrap or call by name."""
    seen, level = set[FunctionType](), list(roots)
    for _ in range(_DEEPEST_CALL):
        following: list[Any] = []
        for function in map(_function_of, level):
            if function is None or function in seen:
                continue
            seen.add(function)
            following += [cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell)]
            if _is_host_code(function):
                yield function
                for name in {name for code in _codes(function.__code__) for name in code.co_names}:
                    following += [function.__globals__.get(name), getattr_static(model, name, None)]
        level = following


def _is_host_code(function: FunctionType) -> bool:
    """Say whether a function belongs to neither SQLAlchemy nor any module of Importer."""
    package = (function.__module__ or "").partition(".")[0]
    return package != _OWN_PACKAGE and not package.startswith(("sqlalchemy", "flask_sqlalchemy"))


def _function_of(value: Any) -> FunctionType | None:
    """Unwrap a property, method or partial to its plain function. Return None for anything else."""
    # Test the type directly: isinstance or getattr would make a proxy such as current_app resolve itself.
    for kind, attribute in ((property, "fset"), (staticmethod, "__func__"), (classmethod, "__func__")):
        value = getattr(value, attribute) if type(value) is kind else value
    if type(value).__name__ in ("method", "partial"):
        value = getattr(value, "__func__", None) or value.func
    return value if type(value) is FunctionType else None


def _is_filled(cell: Any) -> bool:
    try:
        return cell.cell_contents is not None
    except ValueError:
        return False


def _codes(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object and all the code nested in it."""
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _codes(constant)


def _assigned_in(code: CodeType) -> Iterator[str]:
    """Yield the attributes that the code assigns to, except a constructor's plain `self.name = name`."""
    instructions = list(dis.get_instructions(code))
    rebound = {
        instruction.argval for instruction in instructions if instruction.opname.startswith("STORE_FAST")
    }
    loaded: list[Any] = []
    for instruction in instructions:
        name = instruction.argval
        if instruction.opname == "STORE_ATTR":
            is_copy = code.co_name == "__init__" and loaded[-2:-1] == [name] and name not in rebound
            if not is_copy:
                yield name
        if not instruction.opname.startswith("LOAD_FAST") or instruction.is_jump_target:
            loaded = []
        if instruction.opname.startswith("LOAD_FAST"):
            loaded += name if isinstance(name, tuple) else [name]
