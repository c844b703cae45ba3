"""A field's option of the wrong type stops the app at start."""

import asyncio
import inspect

import pytest

import importer
from importer import Choice, Field, Integer, List, Lookup, Missing, Number, SetupError, Text
from importer.standalone.toml import constructor_keywords

FIELD_TYPES = [kind for _, kind in inspect.getmembers(importer, inspect.isclass) if issubclass(kind, Field)]


@pytest.mark.parametrize("field_type", FIELD_TYPES)
def test_every_option_refuses_a_function(field_type):
    needed = {"by": "name"} if field_type is Lookup else {}
    for option in set(constructor_keywords(field_type)) - {"scope"}:  # the one option that may be a function
        with pytest.raises(SetupError, match=f"The field 'x': {option} is a function"):
            field_type("x", **needed | {option: lambda actor: False})


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: Text("x", required="no"), "required is 'no'. Give True or False"),
        (lambda: Text("x", max_length="20"), "max_length is '20'. Give a whole number"),
        (lambda: Text("x", validators=["plausible"]), "each item a function"),
        (lambda: Integer("x", minimum=True), "minimum is True"),
        (lambda: Number("x", maximum=float("nan")), "must be numbers"),
        (lambda: Number("x", currency="dollars"), "Give a code such as 'USD'"),
        (lambda: Choice("x", "small"), "choices is 'small'"),
        (lambda: List("x", of=int), "need a plain field"),
        (lambda: Lookup("x", by="name", create="false"), "create is 'false'"),
        (lambda: Lookup("x", by="name", scope="tenant"), "scope"),
        (lambda: Lookup("x", by="name", scope=False), "scope"),
        (lambda: Text("x", validators=[asyncio.sleep]), "is async"),
        (lambda: Text("x", translate={"a": str.upper}), "one text for each cell"),
        (lambda: Missing("active"), "missing needs set"),
        (lambda: Missing({"active": False}, restore=True), "restore is True"),
        (lambda: Missing({"active": False}, max_share="0.2"), "max_share is '0.2'"),
        (lambda: Missing({"active": False}, max_share=True), "max_share is True"),
    ],
)
def test_the_error_names_the_option_and_the_cure(declare, message):
    with pytest.raises(SetupError, match=message):
        declare()
