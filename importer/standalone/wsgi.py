"""Build the app for the Procfile's web process.

It refuses the defaults of `importer serve`, such as a local SQLite file, with which the web process and the
workers would silently use separate data.
"""

from importer.standalone.admins.accounts import setup_path
from importer.standalone.app import web_app

app = web_app(production=True)

with app.app_context():
    if app.extensions["importer"].is_upgraded() and (path := setup_path()):
        app.logger.warning("To create the first admin, open this path on your site: %s", path)
