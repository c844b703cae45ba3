"""A resource keeps the fingerprint that a release gave it, so an upgrade sends no upload back to Review."""

import json
from pathlib import Path

from tests.resources.fingerprinted_resources import fingerprints, stored_with_an_upload

RECORDED = json.loads((Path(__file__).parent / "fingerprints-0.2.0.json").read_text())


def test_every_type_of_field_keeps_its_digests():
    assert fingerprints() == RECORDED["resources"]


def test_a_staged_upload_stores_the_same_fingerprint():
    assert stored_with_an_upload() == RECORDED["upload"]
