"""A staff table whose tax codes the model encrypts."""

import base64
import logging
import os

import pytest
import sqlalchemy as sa

from importer import Date, Lookup, Missing, Resource, Text
from tests.support.host import Host


class Encrypted(sa.TypeDecorator):
    """Like a real cipher, it stores the same value differently each time."""

    impl, cache_ok = sa.Text, True

    def process_bind_param(self, value, dialect):
        return value and base64.b64encode(os.urandom(5) + value.encode()).decode()

    def process_result_value(self, value, dialect):
        return value and base64.b64decode(value)[5:].decode()


@pytest.fixture
def notifying(webhook, mailbox, caplog):
    """Settings that fill the outbox. The log is captured whole."""
    caplog.set_level(logging.DEBUG, "importer")
    return mailbox.settings | {"IMPORTER_WEBHOOK_URL": webhook.url}


@pytest.fixture
def host(database_url, notifying):
    with Host(database_url, **notifying) as host:
        yield host


@pytest.fixture
def mount_staff():
    def mount(host, sensitive=True, **options):
        class Faith(host.db.Model):
            id = sa.Column(sa.Integer, primary_key=True)
            name = sa.Column(sa.String(40), nullable=False)

        class Staff(host.db.Model):
            id = sa.Column(sa.Integer, primary_key=True)
            badge = sa.Column(sa.String(20), nullable=False, unique=True)
            name = sa.Column(sa.String(40))
            tax_code = sa.Column(Encrypted)
            born = sa.Column(sa.Date)
            grade = sa.Column(sa.Integer)
            faith_id = sa.Column(sa.ForeignKey("faith.id"))
            active = sa.Column(sa.Boolean, nullable=False, default=True)

        fields = [
            "badge",
            "name",
            Text("tax_code", max_length=12, sensitive=sensitive),
            Date("born", sensitive=sensitive),
            "grade",
            Lookup("faith", by="name", create=True, sensitive=sensitive),
        ]
        usual = {
            "model": Staff,
            "key": ["badge"],
            "fields": fields,
            "modes": ["upsert"],
            "missing": Missing(set={"active": False}, max_share=1),
            "can": {"reveal": ["payroll"]},
        }
        host.mount(Resource("staff", **usual | options))

        def tax_codes():
            host.db.session.rollback()
            return dict(host.db.session.execute(sa.select(Staff.badge, Staff.tax_code)).all())

        host.tax_codes = tax_codes
        return host

    return mount
