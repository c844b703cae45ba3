import threading

import pytest
import sqlalchemy as sa


@pytest.mark.parametrize("mode", ["create", "upsert"])
def test_queries_grow_with_chunks_and_never_with_rows(people, mode):
    host, statements = people(bulk=True, create_teams=True), []

    @sa.event.listens_for(host.db.engine, "before_cursor_execute")
    def note(connection, cursor, statement, *_):
        if threading.current_thread().name != "importer-lease":  # a lease is renewed by the clock
            statements.append(statement)

    def queries(rows, batch):
        def file(name):
            # Every fourth row is invalid, and every other one is a repeat or names a new team.
            emails = (f"{batch}-{n - (n % 4 == 1)}@x.com" if n % 4 != 3 else f"bad{n}" for n in range(rows))
            return "email,name,team\n" + "".join(
                f"{email},{name},T{batch}-{n}\n" for n, email in enumerate(emails)
            )

        if mode == "upsert":
            host.run(file("Old"))
        statements.clear()
        upload = host.run(file("New"), mode=mode, tuning={"chunk_size": rows // 8})
        assert upload.created + upload.updated == rows // 2
        assert host.undo(upload).kept == 0
        # Progress is read by the clock, not by the row.
        return len([each for each in statements if not each.startswith("SELECT importer_uploads.")])

    queries(40, "warm")
    # MySQL takes a long list in parts of 999 values.
    assert queries(1600, "many") <= queries(80, "few") + 10
