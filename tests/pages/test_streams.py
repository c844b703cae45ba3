import contextvars


def open_stream(pages, path):
    """Gives the response, and a function that reads its next event."""
    context = contextvars.Context()
    response = context.run(super(type(pages.client), pages.client).open, f"/imports{path}", buffered=False)
    events = response.iter_encoded()
    return response, lambda: context.run(next, events, b"").decode(), context


def test_a_stream_sends_the_pages_partial_holds_no_connection_and_ends_with_done(pages):
    upload = pages.host.receive("email\nana@example.com\n")
    pages.host.db.session.rollback()
    partial = pages.get("/uploads/1/live").html
    response, read, context = open_stream(pages, "/uploads/1/stream")
    assert response.mimetype == "text/event-stream"
    lines = read().split("\n")
    assert lines[0] == "event: update"
    assert "\n".join(line.removeprefix("data: ") for line in lines if line.startswith("data:")) == partial
    assert pages.host.db.engine.pool.checkedout() == 0
    pages.host.work(upload)
    assert "Ready to review" in read()
    assert "event: done\nretry: 1000\ndata: done" in read()
    assert read() == ""
    context.run(response.close)


def test_past_the_cap_a_stream_is_declined_until_one_closes(pages_with, sqlite_host):
    sqlite_host.app.config["IMPORTER_MAX_STREAMS"] = 1
    pages = pages_with()
    sqlite_host.receive("email\nana@example.com\n")
    assert pages.get("/uploads/9/stream").response.status_code == 404
    for _ in range(2):
        response, _, context = open_stream(pages, "/uploads/1/stream")
        assert (response.status_code, pages.get("/dashboard/stream").response.status_code) == (200, 204)
        context.run(response.close)
