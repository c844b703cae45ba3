"""An option of the wrong type stops the app at start, and is never taken for a yes."""

import dataclasses

import pytest

from importer import Actor, Param, Resource, SetupError
from tests.support.host import ANA


def resource(**options):
    return Resource("items", **{"table": "items", "fields": ["sku"]} | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"export": lambda actor: False}, "export is a function. Give True or False."),
        ({"show_records": "no"}, "show_records is 'no'. Give True or False."),
        ({"approval": None}, "approval is None. Give True or False."),
        ({"allow": False}, "allow is False. Give a function."),
        ({"label": lambda: "Items"}, "label is a function. Give text."),
        ({"concurrency": True}, "concurrency is True. Give a whole number."),
        ({"key": [1]}, "key is a list of int. Give a list, each item text."),
        ({"feeds": "inbox"}, "feeds is 'inbox'. Give a list, each item a Feed."),
        ({"defaults": [("status", "new")]}, "defaults is a list of tuple. Give a dict."),
    ],
)
def test_the_message_names_the_option_and_the_cure(options, message):
    with pytest.raises(SetupError) as raised:
        resource(**options)
    assert str(raised.value) == f"Resource 'items': {message}"


@pytest.mark.parametrize(
    "name", sorted({each.name for each in dataclasses.fields(Resource)} - {"name", "scope"})
)
def test_every_option_of_a_resource_is_checked(name):
    with pytest.raises(SetupError, match=f"{name} is -1.5"):
        resource(**{name: -1.5})


def test_a_params_options_are_checked():
    with pytest.raises(SetupError, match="choices is a list of str"):
        Param("team", choices=["Sales"])


def test_the_extensions_options_are_checked(sqlite_host):
    with pytest.raises(SetupError, match="pages is 'false'"):
        sqlite_host.mount(pages="false")


def test_an_uncalled_method_does_not_make_an_actor_see_everything():
    with pytest.raises(SetupError, match="sees_all"):
        Actor("bo", "Bo", sees_all=lambda: False)


def test_an_allow_that_returns_a_method_admits_nobody():
    with pytest.raises(SetupError, match="allow must return True or False"):
        resource(allow=lambda actor: actor.name.isupper).allows(ANA)


def test_text_does_not_accept_an_enqueued_file(sqlite_host):
    sqlite_host.mount(Resource("names", handler=print, fields=["name"]))
    with pytest.raises(SetupError, match="accept is 'false'"):
        sqlite_host.importer.enqueue("names", [{"name": "Bo"}], actor=ANA, accept="false")
