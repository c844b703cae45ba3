"""Run by a release's own Python: leaves uploads in every state in DATABASE_URL, as its users would.

It prints what the release then says of each. It uses only what a release promises to keep.
"""

import contextlib
import contextvars
import io
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import sqlalchemy as sa
from resources import Base, Person

from importer import progressed
from importer.standalone import create_app

ADMIN, PASSWORD = "ana@example.com", "ana's password"
APPROVER = "bo@example.com"
API = "/api/bulk_uploads"
HEADER = "email,name,born,pay,team\n"
AT_REST = ("mapping", "staged", "paused", "processed", "cancelled", "failed", "undone")


class Receiver(BaseHTTPRequestHandler):
    """Take every webhook but those about payments, which therefore stay in the outbox."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(500 if body["data"]["resource"] == "payments" else 204)
        self.end_headers()

    def log_message(self, *_):
        pass


receiver = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
threading.Thread(target=receiver.serve_forever, daemon=True).start()
deaf_mail_server = socket.socket()  # it never listens, so every mail stays in the outbox
deaf_mail_server.bind(("127.0.0.1", 0))
os.environ |= {
    "IMPORTER_WEBHOOK_URL": f"http://127.0.0.1:{receiver.server_port}",
    "IMPORTER_SMTP_URL": f"smtp://127.0.0.1:{deaf_mail_server.getsockname()[1]}",
    "IMPORTER_MAIL_FROM": "imports@example.com",
}
os.environ |= {"IMPORTER_RESOURCES": "resources:resources", "SECRET_KEY": "test", "UNREACHABLE": "Cy Eve"}
os.environ["IMPORTER_MAX_ROWS"] = "40"
os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
app = create_app()
app.config.update(TESTING=True, WTF_CSRF_ENABLED=False)
with app.app_context():
    Base.metadata.create_all(app.extensions["sqlalchemy"].engine)


def command(*words, text="", check=True):
    line = [sys.executable, "-m", "importer.standalone", *words]
    return subprocess.run(line, input=text, stdout=subprocess.PIPE, text=True, check=check).stdout.strip()


command("admin", "add", ADMIN, "--password-stdin", text=PASSWORD)
TOKEN = command("admin", "token", ADMIN)
command("admin", "add", APPROVER, "--password-stdin", text=PASSWORD)
APPROVERS_TOKEN = command("admin", "token", APPROVER)


def call(method, path, token=TOKEN, **options):
    options |= {"method": method, "headers": {"Authorization": f"Bearer {token}"}, "buffered": True}
    response = contextvars.Context().run(app.test_client().open, path, **options)
    assert response.status_code < 400, (path, response.text)
    return response


def rest(path):
    while call("GET", path).json["status"] not in AT_REST:
        time.sleep(0.05)
    return path


def stage(name, resource, content, **form):
    content = content if isinstance(content, bytes) else content.encode()
    form |= {"resource_type": resource, "file": (io.BytesIO(content), f"{name}.csv")}
    return rest(call("POST", API, data=form).location)


def accept(path):
    call("PATCH", path, json={"allow_invalid_data": True})
    return path


def run(*arguments, **form):
    return rest(accept(stage(*arguments, **form)))


def move(path, name, **body):
    call("POST", f"{path}/{name}", json=body)
    return rest(path)


def on_review_page(path, name, **form):
    form["revision"] = call("GET", path).json["revision"]
    call("POST", f"{path.replace(API, '/uploads')}/{name}", data=form)
    rest(path)


def bundle(firms, contacts):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("Firms.csv", "Id,Name\n" + firms)
        archive.writestr("Contacts.csv", "Id,Name,Firm\n" + contacts)
    return packed.getvalue()


def six_people(name):
    return HEADER + "".join(f"{name}{n}@example.com,Zoë {n},1990-01-0{n},{n}.50,Sales\n" for n in range(1, 7))


def stopped_partway(name, how):
    path = stage(name, "people", six_people(name))

    def stop(app, *, status, processed, **_):
        if status == "processing" and processed >= 2:
            call("POST", f"{path}/{how}")

    with progressed.connected_to(stop):
        return rest(accept(path))


last_words = threading.Event()


@sa.event.listens_for(Person, "after_insert")
def slowly(mapper, connection, person):
    time.sleep(0.2)  # so that each chunk reports its progress
    if person.email == "half-done4@example.com":
        last_words.set()
        threading.Event().wait()


run(
    "processed",
    "people",
    HEADER + "ana@example.com,Ana,1980-02-03,10.25,Sales\nbo@example.com,Bo,,,Études\n"
    "cy@example.com,Cy,,,Sales\nnot an address,=Di,never,,\nANA@example.com,Again,,,\n",
)
run("parts", "parts", "sku,stock\nA,1\nB,2\n")
run("upserted", "parts", "sku,stock\nA,10\nB,2\nC,3\n", mode="upsert")
move(run("undone", "parts", "sku,stock\nU,1\n"), "undo")
run("failed-rows", "greetings", "name\nBo\nCy\n")
run("failed", "all_greetings", "name\nDi\nEve\n")
stage("too-long", "parts", "sku,stock\n" + "".join(f"L{n},1\n" for n in range(41)))
move(stage("discarded", "parts", "sku,stock\nD,1\n"), "cancel")
stage("mapping", "people", HEADER + "mo@example.com,Mo,01/02/2000,,\n")
remembered = stage("remembered", "parts", "Artikel;Bestand\nR;4\n")
rest(accept(move(remembered, "reading", map={"Artikel": "sku", "Bestand": "stock"})))
staged = stage(
    "staged",
    "people",
    HEADER + "sam@example.com,Sam,,1.50,New team\nmended,Sid,,,\nout@example.com,Out,,,\n"
    "sue@example.com,,,,\nana@example.com,Exists,,,\n",
)
on_review_page(staged, "cell", number=3, column=0, text="sid@example.com")
on_review_page(staged, "rows", leave_out=4)
stage(
    "staged-upsert",
    "people",
    HEADER + "bo@example.com,Bob,1970-05-06,,Sales\ncy@example.com,Cy,,,Sales\numa@example.com,Uma,,,\n",
    mode="upsert",
)
LINES = "order,customer,sku,weight\n"
run("orders", "lines", LINES + "1,Ana,A,5\n2,Bo,A,\n1,,B,7\n")
run("changed-orders", "lines", LINES + "1,Anna,A,6\n", mode="upsert")
stage("staged-orders", "lines", LINES + "3,Cy,A,1\n4,Di,A,\n3,,B,2\n4,,B,heavy\n")
with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
    Path("inbox").mkdir()
    Path("inbox/week-1.csv").write_text("code\na\nb\nc\n")
    Path("inbox/week-2.csv").write_text("code\na\nb\nd\n")
    command("feed", "run", "hr")
    Path("bank").mkdir()
    Path("bank/monday.csv").write_text("reference,payee,surprise\nF1,Fay,1\n")
    command("feed", "run", "bank", check=False)  # the unknown column makes it wait
stage("staged-sync", "staff", "code\na\nb\nc\n", sync="true")
approved = stage("approved", "payments", "reference,payee\nP1,Ana\n")
call("PATCH", approved, APPROVERS_TOKEN)
rest(approved)
stage("awaiting-approval", "payments", "reference,payee\nP2,Bo\n")
sent_back = stage("sent-back", "payments", "reference,payee\nP3,Cy\n")
call("POST", f"{sent_back}/send_back", APPROVERS_TOKEN, json={"comment": "Wrong month."})
shaping = {
    "map": ["Ref=reference", "How=method"],
    "join": "payee={First} {Last}",
    "translate": "method:CC=card",
}
run("named-profile", "payees", "Ref,First,Last,How\nN1,Ana,Berg,CC\n", save_profile="Bank", **shaping)
drafted = stage("drafted", "payees", "Nummer,Empfänger,method\nD1,Di,cash\n")
move(drafted, "reading", map={"Nummer": "reference", "Empfänger": "payee", "method": ""})
stage(
    "staged-types",
    "gadgets",
    "code,size,rate,sold,made,seen,opens,serial,extra,colours,stock,teams\n"
    "G1,big,19%,yes,2024-01-31,2024-01-31 10:30,09:15,12345678-1234-1234-1234-123456789abc,"
    '[1],"red, blue",4,Sales\n',
)
run("bundle", "crm", bundle("F9,Anvils\nF1,Bolts\n", "1,Ana,F1\n"), source="old")
stage("staged-bundle", "crm", bundle("F1,Bolts Ltd\nF2,Cogs\nF3,\n", "1,Ana,F2\n2,Bo,F3\n"), source="old")
PRICES = "name,Status,EUR,USD\n"
rules = {"only": "Status=Active", "unpivot": "EUR,USD=currency:amount", "save_profile": "Acme"}
run("unpivoted", "prices", PRICES + "A,Active,10,12\nB,Active,5,6\nC,Draft,tbc,\n", **rules)
run("deleted", "prices", PRICES + "A,Active,11,\n", profile="Acme", sync="true")
stage("staged-removal", "prices", "name,currency,Action\nB,USD,D\n", remove_when="Action=D", profile="-")
run("suppliers", "suppliers", "code,name\nS1,Acme Anvils Ltd\n")
lookalike = stage("staged-lookalike", "suppliers", "code,name\nS2,ACME Anvils Limited\n")
move(lookalike, "similar", numbers=[2], choice="same")
run("scrubbed", "patients", "name,tax_code\nPat,T-1\nForgotten,T-2\n")
run("scrubbed-update", "patients", "name,tax_code\nPat,T-3\n")
command("erase", "Forgotten", "--yes")
command("admin", "add", "cy@example.com", "--role", "clerk", "--password-stdin", text=PASSWORD)
stopped_partway("paused", "pause")
stopped_partway("cancelled", "cancel")
accept(stage("half-done", "people", six_people("half-done")))
last_words.wait()

said = {
    "admin": ADMIN,
    "password": PASSWORD,
    "secret_key": os.environ["SECRET_KEY"],  # the checksums of sensitive values depend on it
    "token": TOKEN,
    "approvers_token": APPROVERS_TOKEN,
    "uploads": {},
}
for summary in reversed(call("GET", API).json["items"]):
    name, parts = summary["filename"].removesuffix(".csv"), summary["parts"] or {}
    for own_name, own in {name: summary, **{f"{name}/{part}": parts[part] for part in parts}}.items():
        path, has_rows = f"{API}/{own['id']}", not own["parts"]
        said["uploads"][own_name] = {
            "summary": own,
            "rows": call("GET", f"{path}/rows").json["items"] if has_rows else None,
            "report": call("GET", f"{path}/errors.csv").text if has_rows and own["counts"]["total"] else None,
        }
print(json.dumps(said, indent=1, ensure_ascii=False), flush=True)
os._exit(0)  # as a killed worker ends, in the middle of its second chunk
