"""A stored sentence keeps its id and parameters beside the English."""

import pickle

from importer.db.column_types import dump_message, load_message
from importer.i18n.messages import Message, counted, joined
from tests.support.real_tables import ITEMS, mount, refuse_at_import


def test_parameters_stay_text_and_nested_sentences_keep_their_ids():
    rows = counted(1200, "{count:,} row", "{count:,} rows")
    said = joined([Message("No '{name}' in {rows}.", name="{rows} \0", rows=rows), None, "Look again."])
    back = load_message(*dump_message(said))
    assert back == "No '{rows} ␀' in 1,200 rows. Look again."
    inner = back.params["p0"].params["rows"]
    assert (inner.id, inner.params) == ("{count:,} row", {"count": 1200})
    assert pickle.loads(pickle.dumps(said)).params["p0"].id == "No '{name}' in {rows}."


def test_problems_failures_and_kept_reasons_come_back_as_messages(host):
    refuse_at_import(mount(host, ITEMS), "NEW.stock = 0")
    upload = host.run("sku,stock\nA,many\nB,0\nC,1\n")
    host.sql("UPDATE items SET stock = 2")
    rows = host.rows(host.undo(upload))
    said = [rows[2].problems[0].message, rows[3].problems[0].message, rows[4].kept_because]
    assert [type(each) for each in [*said, upload.tally.groups[0].message]] == [Message] * 4
    assert said[2].id == "Edited since the import: {labels}."


def test_a_sentence_stored_with_no_wording_still_shows(host):
    upload = mount(host, ITEMS).stage("sku,stock\nA,many\n")
    said = host.rows(upload)[2].problems[0].message
    host.review(upload).leave_out([2])  # the row becomes loose, as all the rows of release 0.1 are
    host.sql("UPDATE importer_problems SET wording = NULL")
    plain = host.rows(upload)[2].problems[0].message
    assert (type(plain), plain) == (str, said)
