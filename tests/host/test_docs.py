"""The manual's examples run, its links lead somewhere, and it names what exists."""

import json
import pkgutil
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
OWN_TABLES = {"keys", "models"}  # need tables that the example host lacks, so each has a test below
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
    app = Flask("crew_examples")
    app.config["SECRET_KEY"] = "for the example host's sensitive field"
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
# A host for the OWN_TABLES pages. `mount` runs a page's examples, and mounts the resources that they declare.
OWN_HOST = """
import json
from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from importer import *
from importer.testing import import_file, import_rows

app = Flask("own_tables")
app.config["SQLALCHEMY_DATABASE_URI"] = "sqlite://"
db = SQLAlchemy(app)
actor = Actor(1, "Ana")
sql = lambda statement: db.session.execute(db.text(statement))

class Person(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    email, name, kind = db.Column(db.Text), db.Column(db.Text), db.Column(db.Text)
    deleted_at = db.Column(db.DateTime)
    __mapper_args__ = {"polymorphic_on": kind, "polymorphic_identity": "person"}

db.Table(
    "sections",
    db.Column("id", db.Integer, primary_key=True),
    db.Column("name", db.Text),
    db.Column("parent_id", db.ForeignKey("sections.id")),
)

def mount(examples):
    declared = []
    declare = lambda *name, **options: declared.append(Resource(*name, **options))
    for code in examples:
        exec(code, globals() | {"Resource": declare})
    Importer(app, db, resources=declared, current_actor=lambda: actor)
    app.app_context().push()
    db.create_all()
"""
IMPORT_A_TREE = """
import_file("sections", CSV.encode(), actor=actor)
parents = "SELECT a.name, b.name FROM sections a LEFT JOIN sections b ON b.id = a.parent_id"
print(json.dumps(dict(sql(parents).all())))
"""
IMPORT_PILOTS = """
sql("INSERT INTO person VALUES (1, 'hidden@example.com', 'Hidden', 'pilot', '2024-01-31 00:00:00')")
db.session.commit()
rows = [{"email": "new@example.com", "name": "New"}, {"email": "hidden@example.com", "name": "Hidden"}]
result = import_rows("pilots", rows, actor=actor)
kinds = dict(sql("SELECT email, kind FROM person WHERE deleted_at IS NULL").all())
print(json.dumps({"kinds": kinds, "invalid_rows": list(result.problems)}))
"""


def run_in_own_host(shell, page, script):
    result = shell(sys.executable, "-c", f"{OWN_HOST}\nmount({blocks(page, 'python')!r})\n{script}")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_tree_example_imports_children_before_their_parents(shell):
    page = "docs/how-to/keys.md"
    parents = run_in_own_host(shell, page, f"CSV = {blocks(page, 'csv')[0]!r}\n{IMPORT_A_TREE}")
    assert parents == {"Boots": "Shoes", "Shoes": "Men", "Men": None}


def test_the_model_examples_create_a_pilot_and_refuse_a_hidden_record(shell):
    result = run_in_own_host(shell, "docs/how-to/models.md", IMPORT_PILOTS)
    assert result == {"kinds": {"new@example.com": "pilot"}, "invalid_rows": [3]}


def test_the_how_to_examples_run(shell, tmp_path):
    tested_elsewhere = WHOLE_APPS | OWN_TABLES
    pages = [page for page in PAGES if page.parent.name == "how-to" and page.stem not in tested_elsewhere]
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


def links_on(page):
    """List a page's links within the project, each as its path and its anchor."""
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())


def anchor_of(heading):
    """Return the anchor that GitHub gives a heading: lower case, without punctuation."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def test_every_link_leads_to_a_file_and_heading():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for target, anchor in links_on(page):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in map(anchor_of, headings), (page, anchor)


def test_the_readme_or_the_how_to_index_lists_every_page():
    indexes = [ROOT / "README.md", ROOT / "docs/how-to/README.md"]
    listed = {(index.parent / target).resolve() for index in indexes for target, _ in links_on(index)}
    assert [page for page in ROOT.glob("docs/**/*.md") if page.resolve() not in listed] == []


def test_every_public_name_option_flag_and_setting_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    names = [*importer.__all__, *(option.name for option in fields(importer.Resource))]
    names += [f"IMPORTER_{each.name.upper()}" for each in fields(Settings) if each.name != "limits"]
    names += [f"IMPORTER_MAX_{each.name.upper()}" for each in fields(Limits) if each.name != "encodings"]
    names += [option.opts[0] for option in commands.commands["run"].params if option.opts[0][0] == "-"]
    assert [name for name in names if not re.search(rf"[`(]{name}\b", manual)] == []


def test_the_diagram_of_a_rows_path_names_real_functions():
    diagram = (ROOT / "docs/architecture.md").read_text().split("```")[1]
    names = re.findall(r"[a-z_]+\.[a-z_]+\.[\w.]*\w", diagram)
    assert len(names) > 15
    for name in names:
        assert callable(pkgutil.resolve_name(f"importer.{name}")), name
