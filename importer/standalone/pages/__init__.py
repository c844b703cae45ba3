"""Add the standalone app's own pages, error handlers and security headers."""

from flask import Flask, send_file
from flask_wtf.csrf import generate_csrf

from importer.assets import asset_directory
from importer.standalone.admins.provider_settings import provider_settings, read_provider_settings
from importer.standalone.admins.sign_in import chosen_language, signed_in_admin
from importer.standalone.pages import account, admins, errors, language, security, sign_in, single_sign_on
from importer.standalone.settings import Settings


def add_pages(app: Flask, settings: Settings) -> None:
    read_provider_settings(app.config)  # a mistake in them stops the app at its start
    security.protect(app, settings)
    errors.handle_errors(app)
    templates = asset_directory("templates") / "standalone"
    # The app's own folder is searched before the extension's.
    app.template_folder = templates / "overrides"
    for function in (signed_in_admin, provider_settings, chosen_language, language.languages):
        app.add_template_global(function)
    app.add_template_global(generate_csrf, "csrf_token")
    app.add_url_rule("/favicon.svg", "favicon", lambda: send_file(templates / "favicon.svg", max_age=86400))
    for page in (sign_in, single_sign_on, account, admins, language):
        app.register_blueprint(page.blueprint)
