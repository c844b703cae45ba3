"""What a command loads only when it must, a process that lasts loads before anybody is waiting."""

from importlib import import_module

_MODULES = ("chardet", "rapidfuzz.process", "importer.reading.xlsx.book")


def preload() -> None:
    for name in _MODULES:
        import_module(name)
