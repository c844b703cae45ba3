"""Build the blueprint that holds the pages and the JSON API, behind one set of guards."""

from flask import Blueprint

from importer.assets import asset_directory
from importer.web import api, errors, guards, language, pages


def make_blueprint() -> Blueprint:
    """Build a new blueprint, so that no two apps share one."""
    blueprint = Blueprint(
        "importer",
        __name__,
        template_folder=asset_directory("templates"),
        static_folder=asset_directory("static"),
        static_url_path="/importer-static",  # a host's own /static may share our prefix
    )
    for module in (guards, errors, api, language, pages):
        module.register(blueprint)
    return blueprint
