import os

from accounts import accounts, login_manager
from flask import Flask, redirect, url_for
from flask_migrate import Migrate
from flask_wtf import CSRFProtect
from imports import importer
from models import db

from importer import sqlite_engine_setup


def create_app() -> Flask:
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=os.environ["SECRET_KEY"],
        SQLALCHEMY_DATABASE_URI=os.environ.get("DATABASE_URL", "sqlite:///crew.sqlite3"),
        REDIS_URL=os.environ.get("REDIS_URL"),
        SMTP_HOST=os.environ.get("SMTP_HOST", "localhost"),
        SMTP_PORT=int(os.environ.get("SMTP_PORT", "8025")),
    )
    db.init_app(app)
    with app.app_context():
        sqlite_engine_setup(db.engine)
    Migrate(app, db)
    CSRFProtect(app)
    login_manager.init_app(app)
    app.register_blueprint(accounts)
    app.add_url_rule("/", "home", lambda: redirect(url_for("importer.index")))
    importer.init_app(app, db)
    return app
