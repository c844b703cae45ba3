"""What programs may rely on, one fact a line. Run by a release's own Python, it prints that release's."""

import inspect
import re
import tempfile
from dataclasses import fields, is_dataclass

import importer
import importer.testing
from importer.assets import asset_directory
from importer.formats import Limits
from importer.settings import Settings
from importer.standalone import settings, toml
from importer.standalone.app import build_app
from importer.standalone.cli import main

DOCUMENTED_ENDPOINTS = ("importer.index", "importer.resource", "importer.upload")
OVERRIDABLE_TEMPLATES = ("importer/layout.html", "importer/_account.html")


def surface():
    return sorted({*_python(), *_flags("importer", main), *_routes(), *_toml(), *_templates(), *_settings()})


def _python():
    for module in (importer, importer.testing):
        for name in module.__all__:
            yield f"name {module.__name__}.{name}"
            thing = getattr(module, name)
            if inspect.isfunction(thing):
                yield from _arguments(name, thing)
            elif inspect.isclass(thing):
                yield from _class(name, thing)


def _class(name, kind):
    yield from (f"class {name} is a {base.__name__}" for base in kind.__mro__[1:] if _is_public(base))
    yield from (f"attribute {name}.{each.name}" for each in (fields(kind) if is_dataclass(kind) else ()))
    # Of a field's methods, only those that a subclass is told to override are public.
    is_field = issubclass(kind, importer.Field)
    methods = (
        ["parse", "format"] if is_field else vars(kind) if kind is importer.Importer else ["reject", "warn"]
    )
    for method in ("__init__", *(each for each in methods if not each.startswith("_"))):
        if inspect.isfunction(function := getattr(kind, method, None)):
            yield from _arguments(f"{name}.{method}", function)


def _is_public(kind):
    return kind.__name__ in importer.__all__ or (kind.__module__ == "builtins" and kind is not object)


def _arguments(name, function):
    named = [
        each
        for each in inspect.signature(function).parameters.values()
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    yield f"call {name} requires ({', '.join(each.name for each in named if each.default is each.empty)})"
    for position, each in enumerate(named):
        yield f"argument {name} {each.name}"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"argument {name} {each.name} is at {position}"
        if isinstance(each.default, bool | int | str):
            yield f"argument {name} {each.name} defaults to {each.default!r}"


def _flags(words, command):
    yield f"command {words}"
    for param in command.params:
        kind = "switch" if getattr(param, "is_flag", False) else param.param_type_name
        yield from (f"{kind} {words} {spelling}" for spelling in param.opts)
    for name, each in getattr(command, "commands", {}).items():
        yield from _flags(f"{words} {name}", each)


def _routes():
    with tempfile.TemporaryDirectory() as home:
        app = build_app(settings.Settings({"IMPORTER_HOME": home}), resources=[])
    for rule in app.url_map.iter_rules():
        if rule.endpoint in DOCUMENTED_ENDPOINTS:
            yield f"endpoint {rule.endpoint} {rule.rule}"
        if rule.rule.startswith(("/api/", "/health")):
            methods = rule.methods - {"HEAD", "OPTIONS"}
            yield from (f"route {method} {path}" for method in methods for path in _spelt_out(rule.rule))


def _spelt_out(path):
    if not (choice := re.search(r"<any\((.*?)\):(\w+)>", path)):
        return [path]
    return [path.replace(choice[0], f"<{choice[2]}={word.strip()}>") for word in choice[1].split(",")]


def _toml():
    yield from (f"toml key {key}" for key in toml.RESOURCE_OPTIONS)
    yield from (f"toml variable {name}" for name in toml.VARIABLES)
    for name, kind in (toml.FIELD_TYPES | {"lookup": importer.Lookup}).items():
        yield from (f"toml type {name} key {key}" for key in toml.options_of(kind))


def _templates():
    for name in OVERRIDABLE_TEMPLATES:
        source = (asset_directory("templates") / name).read_text()
        yield f"template {name}"
        yield from (f"template {name} block {block}" for block in re.findall(r"% block (\w+)", source))


def _settings():
    yield from (f"setting IMPORTER_{each.name.upper()}" for each in fields(Settings) if each.name != "limits")
    yield from (f"setting IMPORTER_MAX_{each.name.upper()}" for each in fields(Limits))


if __name__ == "__main__":
    print("\n".join(surface()))
