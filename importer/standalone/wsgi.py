"""The Procfile's web process. It has no embedded defaults, which would split web and workers silently."""

from importer.standalone.admins.accounts import setup_path
from importer.standalone.app import web_app

app = web_app(production=True)

with app.app_context():
    if app.extensions["importer"].is_upgraded() and (path := setup_path()):
        app.logger.warning("To create the first admin, open this path on your site: %s", path)
