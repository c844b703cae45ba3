"""Choose the language of a request, and translate the sentences of templates and scripts into it."""

import html
import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from flask import Blueprint, Response, current_app, has_request_context, request
from markupsafe import Markup, escape

from importer.assets import asset_directory
from importer.i18n import messages
from importer.i18n.languages import ENGLISH, TEMPLATE_ERRORS, Language, find_language
from importer.logs import log_failure
from importer.mount import mount
from importer.web.access import is_api

# The language is cached on the request, because a stream keeps its request while it runs.
_LANGUAGE_KEY = "importer.language"
# The only tags that a sentence may hold, each with the HTML that opens and closes it.
_TAGS = {
    "a": ('<a href="{href}">', "</a>"),
    "strong": ("<strong>", "</strong>"),
    "code": ("<code>", "</code>"),
    "bdi": ("<bdi>", "</bdi>"),
    "hint": ('<span class="hint">', "</span>"),
    "unseen": ('<span class="unseen">', "</span>"),
}
_ESCAPED_TAG = re.compile(rf"&lt;(/?)({'|'.join(_TAGS)})&gt;")


def register(blueprint: Blueprint) -> None:
    messages.Message.reader = _translator_for_request
    blueprint.after_request(add_language_headers)


def request_language() -> Language:
    """Return the language of this request. It is English for the API, and outside a request."""
    if not has_request_context():
        return ENGLISH
    if _LANGUAGE_KEY not in request.environ:
        request.environ[_LANGUAGE_KEY] = (
            ENGLISH if is_api() else replace(_choose_language(), evaluates_lazy_texts=True)
        )
    language: Language = request.environ[_LANGUAGE_KEY]
    return language


def _choose_language() -> Language:
    """Choose the host's language, or else the browser's, or else the configured one.

    The region is taken from the first of the choice and the browser's languages that names one for this
    language.
    """
    accepted = [find_language(tag) for tag, quality in request.accept_languages if quality]
    browser_languages = list(filter(None, accepted))
    chosen = _host_language() or next(iter(browser_languages), None) or mount().services.settings.language
    regions = (
        language.region
        for language in (chosen, *browser_languages)
        if language.code == chosen.code and language.region
    )
    return replace(chosen, region=next(regions, ""))


def _host_language() -> Language | None:
    """Call the host's `locale` function, and only log it if that fails.

    The page being rendered may be the one that says that the database is down, or that nobody is signed in.
    """
    choose = mount().locale
    try:
        return find_language(choose()) if choose else None
    except Exception as error:
        log_failure(None, "the locale function failed", error)
        return None


def _translator_for_request() -> messages.Reader | None:
    """Return the function that translates a `Message` on Importer's pages, and None elsewhere.

    Text that a host shows on its own page, such as a summary's message, stays English.
    """
    if not (has_request_context() and "importer" in current_app.extensions):
        return None
    return request_language().text if request.blueprint == "importer" or mount().is_standalone else None


def add_language_headers(response: Response) -> Response:
    if _LANGUAGE_KEY in request.environ and not is_api():
        response.vary.add("Accept-Language")
        response.headers.setdefault("Content-Language", request_language().tag)
    return response


def say(message_id: str, /, **params: Any) -> Markup:
    """Translate a template's sentence.

    It may hold the tags of `_TAGS`, and `<a>` links to the parameter `href`.
    """
    return _translate(message_id, message_id, params)


def counted(count: int, one: str, other: str, /, **params: Any) -> Markup:
    """Translate a template's sentence in the singular or plural form that suits `count`."""
    return _translate(one, one if count == 1 else other, {"count": count, **params})


def _translate(message_id: str, english: str, params: dict[str, Any]) -> Markup:
    """Fill in a sentence's translation, or its English if the translation does not fit the parameters."""
    language = request_language()
    if translated := language.template(message_id, params.get("count")):
        with suppress(*TEMPLATE_ERRORS):
            return Markup(language.fill(_as_html(translated), params, escape))
    return Markup(language.fill(_as_html(english), params, escape))


@cache
def _as_html(template: str) -> str:
    """Escape a sentence except for the tags of `_TAGS`, so that a catalogue cannot break the HTML."""
    escaped = html.escape(template, quote=False).replace('"', "&#34;")
    return _ESCAPED_TAG.sub(lambda tag: _TAGS[tag[2]][bool(tag[1])], escaped)


@cache
def script_sentences() -> list[str]:
    """List the sentences that the scripts in static/ pass to `importerPage.say`."""
    scripts = (path.read_text("utf-8") for path in sorted(asset_directory("static").glob("*.js")))
    return [message_id for script in scripts for message_id in re.findall(r'\.say\("([^"]+)"', script)]


def for_scripts() -> str:
    """Return the translations of the scripts' sentences as JSON, for the page's `data-sentences`."""
    templates = {
        message_id: template
        for message_id in script_sentences()
        if (template := request_language().template(message_id))
    }
    return json.dumps(templates, ensure_ascii=False)
