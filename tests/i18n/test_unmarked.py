"""No sentence goes round the catalogues.

The pseudo-language has no Latin letter, and every word of these tests' own data begins with zz. So any other
word on a page is unmarked, be it a whole sentence or a parameter.
"""

import ast
import io
import re
from html.parser import HTMLParser

import pytest
import sqlalchemy as sa
from flask import request, request_finished
from jinja2 import Environment, nodes

from importer import Actor, Bundle, Choice, Email, Feed, Lookup, Missing, Param, Resource, Text
from importer.assets import asset_directory
from importer.feeds.poll import poll_feed
from importer.i18n import languages
from importer.standalone.admins.accounts import add_admin, setup_path
from importer.uploads import deletion
from tests.standalone.conftest import Visitor
from tests.support.feeds import drop
from tests.support.host import Host
from tests.support.workbooks import workbook
from tools import catalogues

TEMPLATES = asset_directory("templates")
# Names, units, and what an operator or a file must spell in just this way.
VERBATIM = re.compile(
    r"(?i:zz)[\w.@-]*|Importer|Excel|CSV|UTC|NULL|Yes|No\b|left out|upload=|\bowner\b"
    r"|(flask )?importer \w+( [\w-]+)?( EMAIL)?"
    r"|source[_ ]id|Id, External id"  # the name and the aliases of the field that `source_id` adds
    r"|Authorization: Bearer TOKEN|English|Deutsch|Español|Français"
    r"|[\w.-]+:\d+|(?<=ｅｎｄｉｎｇ ｉｎ )\S+"  # a worker's name, and a token's end
)
KEYS = {"Upload", "Columns", "Review", "Import", "Done", "more cause"}  # of parts.steps and words.count
LONG_AGO = "2020-01-01 00:00:00.000000"
SPOKEN = ("aria-label", "placeholder", "title", "alt", "data-announce", "data-too-large")


class Words(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.links = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.texts += [value for name, value in attrs if name in SPOKEN and value]
        self.links += [value for name, value in attrs if (tag, name) == ("a", "href")]

    def handle_data(self, data):
        if self.lasttag != "code":
            self.texts.append(data)

    def handle_endtag(self, tag):
        self.lasttag = ""

    def unmarked(self):
        return {text.strip() for text in self.texts if re.search("[A-Za-z]{2}", VERBATIM.sub("", text))}


def pseudo(template):
    wide = lambda letter: chr(ord(letter[0]) + 0xFEE0)  # noqa: E731
    pieces = re.split(r"(\{\{|\}\}|\{[^{}]*\}|</?\w+>)", template)
    return "".join(each if at % 2 else re.sub("[A-Za-z]", wide, each) for at, each in enumerate(pieces))


@pytest.fixture(scope="module")
def pseudo_catalogue():
    forms = {id: tuple(map(pseudo, english)) for id, english in catalogues.sentences().items()}
    return languages.Catalogue(forms, lambda count: int(count != 1))


@pytest.fixture
def watch(pseudo_catalogue, monkeypatch):
    """`watch(app)` reads each page that the app sends. In place of Japanese, whose dates have no words."""
    monkeypatch.setattr(languages, "catalogue", lambda code: pseudo_catalogue)
    unmarked = {}

    def read(app, response):
        if response.mimetype == "text/html" and response.status_code not in (302, 303):
            unmarked.update(dict.fromkeys(Words(response.get_data(as_text=True)).unmarked(), request.path))

    def watch(app):
        request_finished.connect(read, app)
        return unmarked

    return watch


def templates_drawn(app):
    return {name for _, name in app.jinja_env.cache.keys()}  # noqa: SIM118


def templates_in(folder):
    return {path.relative_to(TEMPLATES).as_posix() for path in (TEMPLATES / folder).rglob("*.html")}


class Admin:
    def __init__(self, host, name):
        self.host, self.client = host, host.client(Actor(name, name, sees_all=True, email=f"{name}@zz.zz"))

    def look(self, path, depth=1):
        """At a page, and at those that it links to, one of each kind."""
        html = self.client.get(path if path.startswith("/imports") else f"/imports{path}").text
        links = {re.sub(r"\d+", "", link): link for link in Words(html).links if link.startswith("/imports")}
        for link in links.values() if depth else ():
            if not re.search(r"\.(csv|xlsx)", link):
                self.look(link, 0)
        return html

    def press(self, id, action, /, *, work=True, **form):
        page = f"/imports/uploads/{id}" + ("/columns" if action == "columns" else "")
        hidden = re.findall(r'name="(revision|header)" value="(\w+)"', self.client.get(page).text)
        response = self.client.post(f"/imports/uploads/{id}/{action}", data=dict(hidden) | form)
        if response.status_code == 303:
            self.look(response.location, 0)
        return self.rest(id) if work else None

    def upload(self, resource, content, **form):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        response = self.client.post(f"/imports/resources/{resource}", data={"file": (file, "zz.zz"), **form})
        if response.status_code == 303:
            self.look(response.location, 0)
            return self.rest(int(response.location.rpartition("/")[2]))
        return None

    def rest(self, id):
        self.host.db.session.rollback()
        upload = self.host.work(self.host.services.load_upload(id))
        self.host.db.session.rollback()
        self.look(f"/uploads/{id}")
        return upload


def resources(db, inbox):
    texts = (sa.Column(name, sa.String(9)) for name in ("zzname", "zzcity"))
    teams = db.Table("zzteams", sa.Column("id", sa.Integer, primary_key=True), *texts)
    table = db.Table(
        "zzpeople",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("zzmail", sa.String(40), nullable=False, unique=True),
        sa.Column("zzname", sa.String(9)),
        sa.Column("zzborn", sa.Date),
        sa.Column("zzpay", sa.Numeric(8, 2), sa.CheckConstraint("zzpay < 950", name="zzrule")),
        sa.Column("zzrole", sa.String(9), default="zzcook"),
        sa.Column("zzteam_id", sa.ForeignKey("zzteams.id")),
        sa.Column("zzlive", sa.Boolean, default=True),
    )
    fields = [Email("zzmail"), Text("zzname", aliases=["zznom"]), "zzborn", "zzpay"]
    fields += [Choice("zzrole", ["zzcook", "zzmate"]), Lookup("zzteam", by="zzname", create=True)]
    shared = {"table": table, "key": "zzmail", "fields": fields, "modes": ["create", "update", "upsert"]}
    crew = Lookup("zzteam", by="zzname", create=True, fields=["zzcity"])
    feed = Feed("zzfeed", str(inbox / "*.csv"), schedule="0 6 * * *", mode="upsert")
    by_source_id = {"source_id": True, "modes": ["upsert"]}
    unit = Lookup("zzteam", by="source_id")
    return (
        Bundle("zzbook", parts={"zzunits": "zzunits", "zzstaff": "zzstaff"}),
        Resource("zzunits", table=teams, fields=["zzname"], similar=["zzname"], **by_source_id),
        Resource("zzstaff", table=table, fields=["zzmail", unit], **by_source_id),
        Resource("zzpeople", missing=Missing({"zzlive": False}), example="zz", **shared),
        Resource("zzguarded", approval=True, atomic=True, allow_invalid=False, feeds=[feed], **shared),
        Resource("zzleavers", missing=Missing(delete=True, max_share=0), **shared),
        Resource("zzcrews", table=table, fields=["zzmail", crew]),
        Resource("zzsent", handler=print, fields=["zzname"], params=[Param(Text("zzwhy"))]),
    )


MESSY = """zzreport
zzmail,zzname,zzborn,zzpay,zzrole,zzteam,zzother,
zza@zz.zz,zza,31/12/1990,1.5,zzcook,zzred,zz,
zzb@zz.zz,zzb,,900,,,,
zzc@zz.zz,zzc,,2,,,,
zzc@zz.zz,zzc,,2,,,,
zzd,zzmuchtoolong,zzsoon,zzlots,zzmat,,,zz
,zze,31/02/1990,1.234,zznobody,,,
zzf@zz.zz,zzf,,999,zznobody,,,
"""


def test_the_pages_of_every_state(sqlite_url, watch, tmp_path):
    settings = {
        "IMPORTER_LOCALE": "ja",
        "WTF_CSRF_ENABLED": False,
        "IMPORTER_WEBHOOK_URL": "http://zz.invalid",
    }
    with Host(sqlite_url, **settings) as host:
        unmarked = watch(host.mount(*resources(host.db, tmp_path / "inbox")).app)
        host.sql(
            "CREATE TRIGGER zzno BEFORE INSERT ON zzpeople WHEN NEW.zzpay = 900"
            " BEGIN SELECT RAISE(ABORT, 'zzno'); END"
        )
        ana, bo = Admin(host, "zzana"), Admin(host, "zzbo")
        ana.look("/")
        _mend_import_and_undo(ana, bo)
        _answer_questions(ana)
        _approve_and_feed(ana, bo, tmp_path / "inbox")
        _import_parents(ana)
        _apply_row_rules(ana)
        _import_a_bundle(ana)
        _go_wrong(ana)
        assert ana.client.post("/imports/uploads/999/cell", data={"text": "zztyped"}).status_code == 404
        for path in (
            "/",
            "/uploads/live",
            "/dashboard",
            "/resources/zzpeople/profiles",
            "/uploads/1/details",
        ):
            ana.look(path)
        undrawn = templates_in("importer") - templates_drawn(host.app)
    assert unmarked == {}
    assert undrawn == {"importer/_for_layout_function.html"}, "Have this test reach the new template."


def _mend_import_and_undo(ana, bo):
    host, upload = ana.host, ana.upload("zzpeople", MESSY, comment="zz", mode="upsert")
    if upload.status == "mapping":
        upload = ana.press(1, "columns", confirm="1", **_columns("zzmail zzname zzborn zzpay zzrole zzteam"))
    group = next(each for each in upload.tally.groups if each.value == "zznobody")
    bo.press(1, "fix", group=group.id, action="replace", text="zzmate", always="1")
    ana.look("/uploads/1?seen=1&search=zz&tab=valid")
    ana.press(1, "cell", number=7, column=0, text="zzd@zz.zz")
    ana.press(1, "rows", leave_out=8)
    ana.press(1, "options", wins="last", blanks="1", blanks_clear="zzname")
    ana.press(1, "accept")
    ana.press(1, "accept", allow_invalid="1", work=False)
    for status in ("staging", "pausing", "cancelling", "undoing", "processing"):  # each has stalled
        host.sql(
            "UPDATE importer_uploads SET status = :status, moved_at = :then", status=status, then=LONG_AGO
        )
        ana.look("/uploads/1", 0)
    assert ana.press(1, "pause").status == "paused"
    assert ana.press(1, "resume").counts["failed"]
    ana.press(1, "resume")
    changed = "zzmail,zzname\nzza@zz.zz,zznew\nzzg@zz.zz,zzg\n"
    assert ana.upload("zzpeople", changed, mode="upsert", sync="yes").missing
    assert ana.press(2, "accept", allow_missing="1").retired
    host.sql("UPDATE zzpeople SET zzname = 'zzedited' WHERE zzmail = 'zzg@zz.zz'")
    ana.look("/uploads/2/undo")
    assert ana.press(2, "undo").kept


def _columns(names):
    return {f"column-{at}": name for at, name in enumerate(names.split(), 1)}


def _answer_questions(ana):
    upload = ana.upload(
        "zzpeople", "zzmial;zzborn;zzname;zzname;\nzzh@zz.zz;01/02/1990;zzé;zzü;zz\n".encode("cp1252")
    )
    assert upload.status == "mapping"
    shaping = {"translate-field": "zzname", "translate-from": "zzold", "translate-to": "zznew"}
    form = _columns("zzmail zzborn zzname") | shaping | {"fill_down-column": "#3", "fixed-zzrole": "zzmate"}
    ana.press(upload.id, "columns", **form | {"split-column": "#4", "split-pattern": "{zzno} {zz"})
    form |= {"way-2": "dmy", "save_profile": "zzweekly"}
    assert ana.press(upload.id, "columns", confirm="1", **form).status == "staged"
    ana.press(upload.id, "accept")
    ana.upload("zzpeople", "zzmail,zzname\nzzi@zz.zz,zzÉté\nzzj@zz.zz,zzçà\n".encode("cp1252"))
    assert ana.press(upload.id + 1, "cancel").display_status == "discarded"


def _approve_and_feed(ana, bo, inbox):
    upload = ana.upload("zzguarded", "zzmail,zzpay\nzzk@zz.zz,900\n")
    bo.look("/approvals")
    assert bo.press(upload.id, "send-back", comment="zzno").returned
    ana.press(upload.id, "ask_again")
    changes = bo.client.get(f"/imports/uploads/{upload.id}/changes").text
    bo.press(upload.id, "changes", read_to=re.search(r'name="read_to" value="(\d+)"', changes)[1])
    assert bo.press(upload.id, "accept").ended
    ana.look("/feeds")
    drop(inbox / "zz1.csv", "zzmail\nzzl@zz.zz\n")
    ana.client.post("/imports/feeds/zzfeed/run")
    ana.host.work(poll_feed(ana.host.services, "zzfeed").upload)
    ana.host.sql("UPDATE importer_uploads SET owner_name = 'zz', filename = 'zz' WHERE feed IS NOT NULL")
    ana.host.sql("UPDATE importer_history SET actor_name = 'zz' WHERE actor_name LIKE 'Feed%'")
    ana.look("/feeds")


def _import_parents(ana):
    rows = "zzm@zz.zz,zzblue,zzrome\nzzn@zz.zz,zzblue,zzoslo\nzzo@zz.zz,zzgrey,zzbern\n"
    upload = ana.upload("zzcrews", f"zzmail,zzteam,zzteam.zzcity\n{rows}")
    assert ana.press(upload.id, "accept", allow_invalid="1").parents_created
    ana.press(upload.id, "undo")


def _apply_row_rules(ana):
    ana.host.sql("INSERT INTO zzpeople (zzmail) VALUES ('zzx@zz.zz')")
    rows = "zzx@zz.zz,zzgo,1\nzzy@zz.zz,zzgo,1\nzzv@zz.zz,zzin,2\nzzw@zz.zz,zzout,3\n"
    upload = ana.upload("zzleavers", f"zzmail,zzdo,zzeur\n{rows}", mode="upsert")
    form = {"column-1": "zzmail", "unpivot-column": "#3", "unpivot-field": ["zzname", "zzpay"]}
    for kind, values in (("only", ["zzgo", "zzin"]), ("remove_when", "zzgo")):
        form |= {f"{kind}-column": "#2", f"{kind}-shown-1": "#2", f"{kind}-values-1": values}
    ana.press(upload.id, "columns", work=False, **form)
    ana.press(upload.id, "columns", confirm="1", **form)
    assert ana.press(upload.id, "accept", allow_missing="1").removed == 1
    ana.press(upload.id, "undo")


def _import_a_bundle(ana):
    """Also settle a near-duplicate in one part, and read the history of a record."""
    ana.look("/resources/zzbook")
    units = [["source_id", "zzname"], ["zz1", "zzviolet"], ["zz2", "zzviolit"]]
    staff = [["source_id", "zzmail", "zzteam"], ["zz1", "zzp@zz.zz", "zz1"], ["zz2", "zzq@zz.zz", "zz2"]]
    bundle = ana.upload("zzbook", workbook(zzunits=units, zzother=staff))
    assert bundle.status == "mapping"
    assert ana.press(bundle.id, "sheets", **{"part-zzstaff": "=zzother"}).status == "staged"
    parts = [bundle.id + 1, bundle.id + 2]
    for part in parts:
        ana.look(f"/uploads/{part}")
    ana.press(parts[0], "similar", number=3, choice="new")
    ana.look(f"/uploads/{parts[0]}?similar=decided", 0)
    assert ana.press(bundle.id, "accept").status == "processed"
    ana.look("/resources/zzpeople/records/1/history", 0)
    ana.look("/resources/zzstaff/records")
    for upload_id in (bundle.id, *parts):
        ana.look(f"/uploads/{upload_id}/undo", 0)
    assert ana.press(bundle.id, "undo").status == "undone"


def _go_wrong(ana):
    for content in (b"%PDF-1.4", "zzmail\n", 'zzmail\n"zz\n'):
        ana.upload("zzpeople", content)
    ana.upload("zzsent", "zzname\nzz\n")
    ana.client.post("/imports/resources/zzpeople", headers={"HX-Request": "true"})
    for path in ("/uploads/99", "/dashboard?from=zz", "/dashboard?search=zzz", "/uploads/1?row=99"):
        ana.look(path, 0)
    ana.host.client(None).get("/imports/")
    ana.host.sql("UPDATE importer_uploads SET moved_at = :then", then=LONG_AGO)
    deletion.purge(ana.host.services)
    ana.rest(1)


def test_the_standalone_pages(make_app, watch):
    unmarked = watch(app := make_app(IMPORTER_LOCALE="ja"))
    visitor = Visitor(app)
    with app.test_request_context():
        setup = setup_path()
    visitor.get("/login")
    visitor.submit(setup, email="zz", password="zz", confirm="zzother")
    with app.app_context():
        add_admin("zzana@zz.zz", "zzpassword")
    visitor.get(setup)
    visitor.client.post("/login")
    for password in ("", "zzwrong", "zzpassword"):
        visitor.sign_in("zzana@zz.zz", password)
    for email in ("zzbo@zz.zz", "zzbo@zz.zz"):
        visitor.submit("/admins", email=email, password="zzpassword", confirm="zzpassword")
    for name in ("", "zz" * 60):
        visitor.submit("/account/tokens", page="/account", name=name)
    visitor.submit("/account/tokens/1/revoke", page="/account")
    visitor.submit("/account", current="zzwrong", password="zzpassword", confirm="zzpassword")
    for path in ("/admins/1/remove", "/admins/2/remove", "/admins/2/roles", "/admins", "/nowhere", "/logout"):
        visitor.get(path)
    visitor.client.post("/logout")
    assert unmarked == {}
    assert templates_in("standalone") - templates_drawn(app) == {
        "standalone/overrides/importer/_account.html"
    }


def test_no_template_has_words_of_its_own_in_any_branch():
    unmarked = {}
    for path in TEMPLATES.rglob("*.html"):
        tree = Environment().parse(path.read_text())
        outputs = (each for output in tree.find_all(nodes.Output) for each in output.nodes)
        html = "".join(each.data if isinstance(each, nodes.TemplateData) else "x" for each in outputs)
        found = Words(re.sub(r"(?m)\bx+\b|^hx-boost.*", "x", html)).unmarked()
        calls = (each for each in tree.find_all(nodes.Call) if isinstance(each.node, nodes.Name))
        marked = {id(arg) for call in calls if call.node.name in catalogues.MARKS for arg in call.args}
        literals = (each.value for each in tree.find_all(nodes.Const) if id(each) not in marked)
        found |= {each for each in literals if _is_prose(each)}
        unmarked |= dict.fromkeys(found - KEYS, path.name)
    assert unmarked == {}


def _is_prose(text):
    return isinstance(text, str) and re.search(r"^[A-Z][a-z]|[a-z] [a-z]", VERBATIM.sub("", text))


def test_no_script_has_a_sentence_of_its_own():
    for path in asset_directory("static").glob("*.js"):
        code = re.sub(r'//.*|\.say\("[^"]+"', "", path.read_text())
        texts = re.findall(r'"([^"\n]*)"|`([^`\n]*)`|\'[^\'\n]*\'', code)
        assert [text for text in map("".join, texts) if re.match(r"[A-Z][a-z]+ ", text)] == [], path.name


def test_no_refusal_or_problem_is_raised_with_a_bare_literal():
    said_at = dict.fromkeys(("Refused", "Conflict", "Forbidden", "TooLarge", "Invalid", "Doubtful"), 0)
    said_at |= {"Rejected": 0, "Question": 0, "flash": 0, "Problem": 1, "abort": 1}
    bare = []
    for path in (catalogues.ROOT / "importer").rglob("*.py"):
        if {"cli", "api.py", "commands.py"} & set(path.parts):  # these stay English
            continue
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call) and (at := said_at.get(ast.unparse(call.func))) is not None:
                literals = (
                    each for each in call.args[at : at + 1] if isinstance(each, ast.Constant | ast.JoinedStr)
                )
                bare += [f"{path.name}:{each.lineno}" for each in literals]
    assert bare == []
