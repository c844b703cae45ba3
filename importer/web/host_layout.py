"""What templates know of the host's layout: a template to extend, or a function that draws the page."""

from flask import Blueprint

from importer.mount import mount


def register(blueprint: Blueprint) -> None:
    blueprint.add_app_template_global(_template, "importer_layout")
    blueprint.add_app_template_global(_draw, "importer_draw_layout")


def _template() -> str:
    layout = mount().layout
    return "importer/_for_layout_function.html" if callable(layout) else layout


def _draw(**parts: str) -> str:
    layout = mount().layout
    assert callable(layout)
    return layout(**parts)
