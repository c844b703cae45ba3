"""The admin's pages, one module a page."""

from flask import Blueprint


def register(blueprint: Blueprint) -> None:
    pass
