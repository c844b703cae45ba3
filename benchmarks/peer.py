"""django-import-export on a users file: peer.py FILE DATABASE_URL default|tuned. It prints JSON.

It runs in an environment of its own. As its admin does, it parses the file for a dry run and again for the
import. Start-up is not timed, and no preview is rendered.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import django
import pymysql
from django.conf import settings


def configure(url: str) -> None:
    parts = urlsplit(url)
    database: dict[str, Any] = {"ENGINE": "django.db.backends.postgresql", "NAME": parts.path[1:]}
    if parts.scheme == "sqlite":
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"
        database |= {"ENGINE": "django.db.backends.sqlite3", "OPTIONS": {"init_command": pragmas}}
    elif parts.scheme.startswith("mysql"):
        database |= {
            "ENGINE": "django.db.backends.mysql",
            "USER": parts.username,
            "PASSWORD": parts.password or "",
        }
        database |= {
            "HOST": dict(parse_qsl(parts.query)).get("unix_socket", parts.hostname),
            "PORT": parts.port or "",
        }
        pymysql.install_as_MySQLdb()  # the driver that we use, so that neither side has a faster one
    else:
        database |= {"USER": parts.username} | {name.upper(): value for name, value in parse_qsl(parts.query)}
    settings.configure(DATABASES={"default": database}, INSTALLED_APPS=["import_export"])
    django.setup()


def declare(tuned: bool) -> tuple[Any, Any]:
    from django.core.exceptions import ValidationError
    from django.core.validators import validate_email
    from django.db import connection, models
    from import_export import fields, resources, widgets

    class Member(models.Model):
        email = models.CharField(max_length=254)
        name = models.CharField(max_length=200)
        role = models.CharField(max_length=6)
        joined_on = models.DateField(null=True)
        phone = models.CharField(max_length=40)

        class Meta:
            app_label = "import_export"
            constraints = (models.UniqueConstraint(fields=["email"], name="one_email"),)

    class Email(widgets.CharWidget):
        def clean(self, value: str, row: Any = None, **options: Any) -> str:
            try:
                validate_email(address := value.strip().lower())
            except ValidationError:
                raise ValueError("Not an email address.") from None
            return address

    class Role(widgets.CharWidget):
        def clean(self, value: str, row: Any = None, **options: Any) -> str:
            if value not in ("admin", "member", "viewer"):
                raise ValueError("Not a role.")
            return value

    class Members(resources.ModelResource):
        email = fields.Field("email", "email", Email())
        role = fields.Field("role", "role", Role())

        class Meta:
            model = Member
            exclude = ("id",)
            import_id_fields = ("email",)
            use_bulk = skip_diff = force_init_instance = tuned

        def get_instance(self, loader: Any, row: Any) -> Any:
            try:
                return super().get_instance(loader, row)
            except ValueError:  # or one bad email would end the import
                return None

        def before_import(self, dataset: Any, **options: Any) -> None:
            self.seen: set[str] = set()

        def skip_row(
            self, instance: Any, original: Any, row: Any, import_validation_errors: Any = None
        ) -> bool:
            """Tuned, it looks nothing up, so a repeated email would fail its whole batch."""
            if not tuned or import_validation_errors:
                return False
            repeated = instance.email in self.seen
            self.seen.add(instance.email)
            return repeated

    with connection.schema_editor() as editor:
        editor.create_model(Member)
    return Member, Members


def main(file: str, url: str, mode: str) -> None:
    configure(url)
    from import_export.formats.base_formats import CSV, XLSX

    model, resource = declare(mode == "tuned")
    began = time.perf_counter()
    for dry_run in (True, False):
        reader = XLSX() if file.endswith(".xlsx") else CSV(encoding="utf-8")
        dataset = reader.create_dataset(Path(file).read_bytes())
        resource().import_data(dataset, dry_run=dry_run, use_transactions=True)
    print(json.dumps({"seconds": time.perf_counter() - began, "created": model.objects.count()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
