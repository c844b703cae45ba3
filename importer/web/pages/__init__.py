"""The admin's pages, one module a page."""

from flask import Blueprint, render_template

from importer.web.access import find_upload


def register(blueprint: Blueprint) -> None:
    def upload(upload_id: int) -> str:
        find_upload(upload_id)
        return render_template("importer/base.html")

    blueprint.add_url_rule("/", "index", lambda: render_template("importer/base.html"))
    blueprint.add_url_rule("/dashboard", "dashboard", lambda: render_template("importer/base.html"))
    blueprint.add_url_rule("/uploads/<int:upload_id>", "upload", upload)
