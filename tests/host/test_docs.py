"""The manual's examples run, its links lead somewhere, and it names what exists."""

import re
import shutil
import sys
from dataclasses import fields
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import importer
from importer.cli import commands
from importer.formats import Limits
from importer.settings import Settings
from tests.support.manual import blocks

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WHOLE_APPS = {"celery", "csp", "flask-admin", "plain-sqlalchemy"}  # run by the tests in neighbours/
# Each example runs in the example host, and each resource that it declares is mounted and imported into.
HARNESS = """
import pathlib, re, sys
from contextlib import contextmanager
from flask import Flask, current_app, g
from sqlalchemy import event
from importer import *
from importer.testing import import_rows as check_rows
from imports import current_actor, importer, people
from models import *

def mounted(ours):
    app = Flask("docs")
    app.config["SQLALCHEMY_DATABASE_URI"] = "sqlite://"
    db.init_app(app)
    ours.init_app(app, db)
    with app.app_context():
        db.create_all()
        db.session.add_all([Company(id=1, name="Acme"), Team(id=1, company_id=1, name="Design")])
        db.session.commit()
        app.extensions["importer"].upgrade()
    return app.app_context()

people.after_commit = None
for page in sys.argv[1:]:
    for code in re.findall(r"```python\\n(.*?)```", pathlib.Path(page).read_text(), re.DOTALL):
        declared = []
        with mounted(importer):
            declare = lambda *name, **options: declared.append(Resource(*name, **options))
            exec(code, globals() | {"Resource": declare})
        for each in declared:
            with mounted(Importer(resources=[each], current_actor=current_actor)):
                row = {"email": "bo@example.com", "name": "Bo"}
                params = {param.name: 1 for param in each.params}
                result = check_rows(each.name, [row], actor=Actor(1, "Ana", tenant=1), params=params)
                assert result.counts["created"] == 1, (page, result)
        print(page)
"""


def test_the_how_to_examples_run(shell, tmp_path):
    pages = [page for page in PAGES if page.parent.name == "how-to" and page.stem not in WHOLE_APPS] + [
        ROOT / "docs/values.md"
    ]
    result = shell(
        sys.executable, "-c", HARNESS, *pages, cwd=shutil.copytree(ROOT / "examples/crew", tmp_path / "crew")
    )
    assert result.returncode == 0, result.stderr
    assert len(result.stdout.splitlines()) == sum(page.read_text().count("```python") for page in pages)


def example_on(page):
    names = {name: getattr(importer, name) for name in importer.__all__}
    exec(blocks(page, "python")[0], names)
    return names


def test_the_transform_example_takes_a_blank_rate():
    transform = example_on("docs/how-to/transform.md")["transform"]
    nets = [transform({"gross": Decimal(119), "vat_rate": rate}, None)["net"] for rate in (Decimal(19), None)]
    assert nets == [100, 119]


def test_the_custom_fields_example_knows_a_tenant_from_the_command_line():
    fields_of = example_on("docs/how-to/custom-fields.md")["fields"]
    assert [len(fields_of(SimpleNamespace(tenant=tenant))) for tenant in (1, "1", 2)] == [4, 4, 2]


def test_every_link_leads_to_a_file_and_heading():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [each.lower().replace("`", "").replace(" ", "-") for each in headings], (
                    page,
                    anchor,
                )


def test_every_public_name_option_flag_and_setting_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    names = [*importer.__all__, *(option.name for option in fields(importer.Resource))]
    names += [f"IMPORTER_{each.name.upper()}" for each in fields(Settings) if each.name != "limits"]
    names += [f"IMPORTER_MAX_{each.name.upper()}" for each in fields(Limits) if each.name != "encodings"]
    names += [option.opts[0] for option in commands.commands["run"].params if option.opts[0][0] == "-"]
    assert [name for name in names if not re.search(rf"[`(]{name}\b", manual)] == []
