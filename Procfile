release: importer upgrade
web: gunicorn --config python:importer.standalone.gunicorn_config --bind 0.0.0.0:${PORT:-8000} importer.standalone.wsgi:app
worker: importer worker
