"""The language of this request's reader, and the sentences of templates and scripts in it."""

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
from importer.i18n.languages import ENGLISH, MISFITS, Language, find_language
from importer.logs import log_failure
from importer.mount import mount
from importer.web.access import is_api

_LANGUAGE = "importer.language"  # kept with the request, which a stream holds on to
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
    messages.Message.reader = _reader_of_our_page
    blueprint.after_request(add_language_headers)


def reader() -> Language:
    if not has_request_context():
        return ENGLISH
    if _LANGUAGE not in request.environ:
        request.environ[_LANGUAGE] = ENGLISH if is_api() else replace(_chosen(), evaluates_lazy_texts=True)
    language: Language = request.environ[_LANGUAGE]
    return language


def _chosen() -> Language:
    accepted = [find_language(tag) for tag, quality in request.accept_languages if quality]
    browsers = list(filter(None, accepted))
    chosen = _hosts_choice() or next(iter(browsers), None) or mount().services.settings.language
    regions = (each.region for each in (chosen, *browsers) if each.code == chosen.code and each.region)
    return replace(chosen, region=next(regions, ""))


def _hosts_choice() -> Language | None:
    """The page may be the very one that says the database is away, or that nobody is signed in."""
    choose = mount().locale
    try:
        return find_language(choose()) if choose else None
    except Exception as error:
        log_failure(None, "the locale function failed", error)
        return None


def _reader_of_our_page() -> messages.Reader | None:
    """What a host shows on a page of its own, such as a summary's message, stays English."""
    if not (has_request_context() and "importer" in current_app.extensions):
        return None
    return reader().text if request.blueprint == "importer" or mount().is_standalone else None


def add_language_headers(response: Response) -> Response:
    if _LANGUAGE in request.environ and not is_api():
        response.vary.add("Accept-Language")
        response.headers.setdefault("Content-Language", reader().tag)
    return response


def say(id: str, /, **params: Any) -> Markup:
    """A template's sentence. It may hold the tags above, and `<a>` leads to the parameter `href`."""
    return _filled(id, id, params)


def counted(count: int, one: str, other: str, /, **params: Any) -> Markup:
    return _filled(one, one if count == 1 else other, {"count": count, **params})


def _filled(id: str, english: str, params: dict[str, Any]) -> Markup:
    language = reader()
    if translated := language.template(id, params.get("count")):
        with suppress(*MISFITS):
            return Markup(language.fill(_as_html(translated), params, escape))
    return Markup(language.fill(_as_html(english), params, escape))


@cache
def _as_html(template: str) -> str:
    """A catalogue is text but for our own few tags, so it can break neither a page nor an attribute."""
    escaped = html.escape(template, quote=False).replace('"', "&#34;")
    return _ESCAPED_TAG.sub(lambda tag: _TAGS[tag[2]][bool(tag[1])], escaped)


@cache
def script_sentences() -> list[str]:
    """What the scripts pass to `importerPage.say`."""
    scripts = (path.read_text("utf-8") for path in sorted(asset_directory("static").glob("*.js")))
    return [id for script in scripts for id in re.findall(r'\.say\("([^"]+)"', script)]


def for_scripts() -> str:
    templates = {id: template for id in script_sentences() if (template := reader().template(id))}
    return json.dumps(templates, ensure_ascii=False)
