"""`/api/openapi.json` is valid, leaves nothing out, and is true of a running server."""

import logging
import os
import re
import threading
from collections import defaultdict

import pytest
import requests
import schemathesis
from flask import request
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from openapi_spec_validator import OpenAPIV31SpecValidator
from schemathesis.specs.openapi import checks
from werkzeug.serving import make_server

from importer import Actor, Bundle, Lookup, Missing, Resource
from importer.uploads import actions
from importer.worker.runners.inline import work_until_idle
from tests.support.orders import HEADER, LINES, ORDERS
from tests.support.real_tables import ITEMS, create, reflected
from tests.support.routes import requests_for
from tests.support.workbooks import workbook

DESCRIPTION = "/imports/api/openapi.json"
ANA, BO = (Actor(name, name.title(), sees_all=True) for name in ("ana", "bo"))
EXAMPLES = int(os.environ.get("API_EXAMPLES", "8"))  # for each route, of each kind
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


def token_holder():
    return {"Bearer ana": ANA, "Bearer bo": BO}.get(request.headers.get("Authorization"))


@pytest.fixture
def shop(sqlite_host):
    """A host whose resources between them use every part of a summary."""
    create(sqlite_host, ITEMS, ORDERS, LINES)
    items, lines = (reflected(sqlite_host, name) for name in ("items", "order_lines"))
    usual = {
        "table": items,
        "key": ["sku"],
        "fields": ["sku", "name", "stock"],
        "modes": ["upsert", "create"],
    }
    order = Lookup("order", by="number", create=True, fields=["customer"])
    return sqlite_host.mount(
        Resource("items", **usual, missing=Missing({"stock": 0}, max_share=1), similar=["name"]),
        Resource("approved", **usual, approval=True),
        Resource("lines", table=lines, key=["order", "sku"], fields=[order, "sku", "quantity"]),
        Bundle("both", parts={"Items": "items", "Lines": "lines"}),
        Resource("hidden", **usual, allow=lambda actor: False),
        current_actor=token_holder,
    )


def description(host):
    return host.app.test_client().get(DESCRIPTION, headers={"Authorization": "Bearer ana"}).json


def test_it_is_valid_and_describes_every_route_and_option(shop):
    document = description(shop)
    OpenAPIV31SpecValidator(document).validate()
    assert document["servers"] == [{"url": "/imports"}]
    assert document["components"]["schemas"]["ResourceName"]["enum"] == ["items", "approved", "lines", "both"]
    served = {
        (method.lower(), re.sub(r"/(1|people)\b", "/{}", path.removeprefix("/imports")))
        for rule, method, path in requests_for(shop.app)
        if rule.endpoint.startswith("importer.api_") or "/api/" in path
    }
    operations = {
        (method, re.sub(r"{\w+}", "{}", path)): operation
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }
    assert operations.keys() == served | {("get", "/health")}
    for operation in operations.values():
        assert operation["summary"]
        for body in operation.get("requestBody", {}).get("content", {}).values():
            assert [
                name for name, option in body["schema"]["properties"].items() if not option["description"]
            ] == []
    assert shop.app.test_client().get(DESCRIPTION).status_code == 401


def test_a_number_is_refused_just_outside_its_described_range(sqlite_api):
    path = sqlite_api.stage("email,name\nana@example.com,Ana\n")
    described = description(sqlite_api.host)["paths"]["/api/bulk_uploads/{upload_id}/rows"]["get"]
    ranges = {each["name"]: each["schema"] for each in described["parameters"] if "maximum" in each["schema"]}
    assert list(ranges) == ["limit", "after"]
    for name, schema in ranges.items():
        numbers = (schema["minimum"] - 1, schema["minimum"], schema["maximum"], schema["maximum"] + 1)
        statuses = [sqlite_api.get(f"{path}/rows?{name}={number}").status_code for number in numbers]
        assert statuses == [422, 200, 200, 422]


def test_the_hosts_own_query_parameters_are_no_unknown_options(sqlite_api):
    sqlite_api.host.app.url_defaults(lambda endpoint, values: values.setdefault("shop", "east"))
    created = sqlite_api.post("email,name\nana@example.com,Ana\nbo@example.com,Bo\n")
    assert created.location.endswith("/1?shop=east")
    assert sqlite_api.client.get(created.location).status_code == 200
    sqlite_api.work("/1")
    assert sqlite_api.get("/1/rows?lang=de&limit=1").json["next"].endswith("?lang=de&limit=1&after=2")
    assert sqlite_api("PATCH", "/1?lang=de").status_code == 200
    assert "'limt'" in sqlite_api.get("/1/rows?lang=de&limt=1").json["message"]


def test_a_body_that_is_nested_too_deeply_is_told_so(sqlite_api):
    path = sqlite_api.stage("email,name\nana@example.com,Ana\n")
    deep = '{"map": ' + "[" * 50_000 + "]" * 50_000 + "}"
    assert "nested too deeply" in sqlite_api("POST", f"{path}/reading", data=deep).json["message"]


def closed(schema):
    """Forbid undescribed keys. The published schemas allow them, since a later release may add some."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    has_keys = "properties" in schema and "required" in schema
    return {key: closed(value) for key, value in schema.items()} | (
        {"additionalProperties": False} if has_keys else {}
    )


class Served:
    """The host on a port of the loopback interface, with every answer held to the description."""

    def __init__(self, host, url):
        self.host, self.url, self.session = host, url, requests.Session()
        self.session.trust_env = False  # no proxy
        document = self.session.get(url + DESCRIPTION, headers={"Authorization": "Bearer ana"}).json()
        schema = schemathesis.openapi.from_dict(closed(document))
        operations = (result.ok() for result in schema.get_all_operations())
        self.operations = {operation.definition.raw["operationId"]: operation for operation in operations}
        self.statuses = defaultdict(set)

    def send(self, case, token="ana"):
        headers = {"Authorization": f"Bearer {token}"}
        response = case.call(f"{self.url}/imports", self.session, headers)
        case.validate_response(response, checks=CHECKS)
        self.statuses[case.operation.definition.raw["operationId"]].add(response.status_code)
        return response

    def ask(self, name, upload=None, token="ana", **parts):
        parts.setdefault("path_parameters", {"upload_id": upload.id} if upload else {})
        return self.send(self.operations[name].Case(**parts), token)

    def read_all_of(self, upload):
        for name, operation in self.operations.items():
            if operation.method == "get" and "{upload_id}" in operation.path:
                self.ask(name, upload)
        return upload


@pytest.fixture
def served(shop):
    server = make_server("127.0.0.1", 0, shop.app)
    (thread := threading.Thread(target=server.serve_forever, args=[0.01])).start()
    try:
        served = Served(shop, f"http://127.0.0.1:{server.port}")
        with served.session:
            yield served
    finally:
        server.shutdown()
        thread.join()


def take_uploads_through_every_route(served):
    """Return the uploads, which are left in many statuses."""
    host, ask, read = served.host, served.ask, served.read_all_of

    def stage(content, **options):
        return read(host.stage(content, actor=ANA, **options))

    form = {"resource_type": "items", "file": b"sku,name,stock\nA,Anvil,1\nB,Bolt,2\nC,Cog,3\nD,,x\n"}
    created = ask("create", body=form, media_type="multipart/form-data").json()
    first = read(host.work(host.services.load_upload(created["id"])))
    ask("accept", first, body={"allow_invalid_data": True})
    read(host.work(first))

    sync = stage("sku,name,stock\nB,Bolt,7\nC,Cog,8\nE,Zenith Ltd,1\nF,ZENITH Limited,1\n", sync=True)
    ask("choose_similar", sync, body={"numbers": [5], "choice": "new"})
    ask("accept", sync, body={})
    read(host.work(sync))
    ask("record_history", path_parameters={"resource_name": "items", "record_id": "2"})
    host.sql("UPDATE items SET stock = 99 WHERE sku IN ('A', 'B')")
    ask("undo", sync)
    assert read(host.work(sync)).kept == 2

    orders = stage(HEADER + "1,Ana,A,1\n2,Bo,A,2\n3,Cy,A,3\n", resource="lines")
    ask("accept", orders, body={"chunk_size": 1})
    actions.pause(host.services, _after_one_chunk(host, orders), ANA)
    ask("resume", host.work(orders))
    ask("pause", orders)
    ask("cancel", host.work(orders))
    read(host.work(orders))

    ruled = {"only": "kind=a", "remove_when": "stock=0"}
    read(host.accept(stage("sku,kind,stock\nC,a,0\nL,a,1\nM,b,1\n", reading=ruled), allow_missing=True))

    sheets = {"Items": [["sku"], ["N"]], "Lines": [["order", "order.customer", "sku"], [9, "Di", "N"]]}
    bundle = read(host.accept(stage(workbook(**sheets), resource="both")))

    unclear = stage("code,what\nK,Fan\n")
    ask("reading", unclear, body={"map": {"code": "sku", "what": "name"}})
    host.sql("ALTER TABLE items RENAME TO away")
    read(host.work(unclear))
    host.sql("ALTER TABLE away RENAME TO items")
    ask("retry", unclear)
    host.work(unclear)

    awaiting = stage("sku\nG\n", resource="approved")
    ask("send_back", awaiting, "bo", body={"comment": "Add a name."})
    ask("ask_again", read(awaiting))
    assert ask("accept", awaiting).status_code == 403
    deleted = stage("sku\nH\n")
    ask("delete", deleted)
    for name in ("index", "health", "metrics", "describe_api"):
        ask(name)
    assert ask("index", token="nobody").status_code == 401
    return [
        unclear,
        awaiting,
        first,
        sync,
        orders,
        bundle,
        read(deleted),
        stage("code\nI\n"),
        stage("sku\nJ\n"),
    ]


def _after_one_chunk(host, upload):
    host.db.session.rollback()
    return work_until_idle(
        host.services, upload.id, stopping=lambda: host.services.load_upload(upload.id).created > 0
    )


@pytest.mark.slow
def test_real_answers_fit_the_description(served, caplog):
    uploads = take_uploads_through_every_route(served)
    never_succeeded = [name for name in served.operations if min(served.statuses[name], default=500) >= 300]
    assert never_succeeded == []

    # Then requests that Schemathesis draws from the description: some that fit it, and some that do not.
    @settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(data=st.data())
    def send_drawn(cases, data):
        case, upload = data.draw(cases), data.draw(st.sampled_from(uploads))
        if "upload_id" in case.path_parameters:  # or nearly every answer would be a 404
            case.path_parameters["upload_id"] = upload.id
        served.send(case)
        served.host.work(upload)

    for name in sorted(served.operations, key=lambda name: name in ("cancel", "delete")):
        operation = served.operations[name]
        send_drawn(operation.as_strategy())
        if operation.query or operation.body:
            send_drawn(operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE))
    assert [record.message for record in caplog.records if record.levelno >= logging.ERROR] == []
