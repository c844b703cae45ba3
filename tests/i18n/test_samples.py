"""The samples and the names of states reach the catalogues too."""

from importer.i18n.messages import Message
from importer.standalone.samples.resources import sample_resources
from importer.web.pages import words


def test_every_field_of_the_samples_has_a_label_that_can_be_translated():
    for resource in sample_resources():
        fields = [*resource.declared, *(param.field for param in resource.params)]
        fields += [inner for field in fields for inner in getattr(field, "fields", ())]
        for field in fields:
            label = (
                field.options["label"] if isinstance(getattr(field, "options", None), dict) else field.label
            )
            assert isinstance(label, Message), (resource.name, field.name)


def test_a_chunk_that_was_dropped_has_a_name_to_translate():
    assert isinstance(words.CHUNK_STATES["dropped"], Message)


def test_the_state_of_an_address_does_not_share_its_message_with_the_state_of_a_chunk():
    locations = next(resource for resource in sample_resources() if resource.name == "locations")
    state = next(field for field in locations.declared if field.name == "state")
    assert state.options["label"] == "State or province"
    assert "State" in state.options["aliases"]
