"""Run by a release's own Python: leaves uploads in every state in DATABASE_URL, as its users would.

It prints what the release then says of each. It uses only what a release promises to keep.
"""

import contextlib
import contextvars
import io
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import sqlalchemy as sa
from resources import Base, Person

from importer import progressed
from importer.standalone import create_app

ADMIN, PASSWORD = "ana@example.com", "ana's password"
API = "/api/bulk_uploads"
HEADER = "email,name,born,pay,team\n"
AT_REST = ("mapping", "staged", "paused", "processed", "cancelled", "failed", "undone")

os.environ |= {"IMPORTER_RESOURCES": "resources:resources", "SECRET_KEY": "test", "UNREACHABLE": "Cy Eve"}
os.environ |= {"IMPORTER_MAX_ROWS": "40", "PYTHONPATH": str(Path(__file__).parent)}
app = create_app()
app.config.update(TESTING=True, WTF_CSRF_ENABLED=False)
with app.app_context():
    Base.metadata.create_all(app.extensions["sqlalchemy"].engine)


def command(*words, text=""):
    line = [sys.executable, "-m", "importer.standalone", *words]
    return subprocess.run(line, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


command("admin", "add", ADMIN, "--password-stdin", text=PASSWORD)
TOKEN = command("admin", "token", ADMIN)


def call(method, path, **options):
    options |= {"method": method, "headers": {"Authorization": f"Bearer {TOKEN}"}, "buffered": True}
    response = contextvars.Context().run(app.test_client().open, path, **options)
    assert response.status_code < 400, (path, response.text)
    return response


def rest(path):
    while call("GET", path).json["status"] not in AT_REST:
        time.sleep(0.05)
    return path


def stage(name, resource, content, **form):
    form |= {"resource_type": resource, "file": (io.BytesIO(content.encode()), f"{name}.csv")}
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
stage("staged-sync", "staff", "code\na\nb\nc\n", sync="true")
stopped_partway("paused", "pause")
stopped_partway("cancelled", "cancel")
accept(stage("half-done", "people", six_people("half-done")))
last_words.wait()

said = {"admin": ADMIN, "password": PASSWORD, "token": TOKEN, "uploads": {}}
for summary in reversed(call("GET", API).json["items"]):
    path = f"{API}/{summary['id']}"
    said["uploads"][summary["filename"].removesuffix(".csv")] = {
        "summary": summary,
        "rows": call("GET", f"{path}/rows").json["items"],
        "report": call("GET", f"{path}/errors.csv").text if summary["counts"]["total"] else None,
    }
print(json.dumps(said, indent=1, ensure_ascii=False), flush=True)
os._exit(0)  # as a killed worker ends, in the middle of its second chunk
