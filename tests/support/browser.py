"""Chromium through Playwright, watched for script errors and policy violations."""

import os
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.services import find_program

# Long, because it only turns a hang into a failure on a busy machine.
TIMEOUT_MS = int(os.environ.get("BROWSER_SECONDS", "60")) * 1000

REPORT_VIOLATIONS = """
document.addEventListener("securitypolicyviolation", (event) => {
  window.reportFault(`${location.pathname}: ${event.violatedDirective} blocked ${event.blockedURI}`);
});
"""


@contextmanager
def launch_chromium():
    program = find_program("chromium-headless-shell")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def watched_page(browser, **options):
    """A page with its own cookies. The block fails if a script threw or the content policy blocked anything.

    `options` go to `new_context`, such as `color_scheme` or `java_script_enabled`.
    """
    faults = []
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options)
    context.set_default_timeout(TIMEOUT_MS)
    context.on("weberror", lambda event: faults.append(f"Uncaught: {event.error}"))
    context.expose_function("reportFault", lambda fault: faults.append(fault))
    context.add_init_script(REPORT_VIOLATIONS)
    try:
        yield context.new_page()
    finally:
        context.close()
    assert not faults, "\n".join(faults)


def axe_violations(page):
    """Return one line for each element that breaks an accessibility rule."""
    # Preloading fetches stylesheets in a way that the content policy may refuse.
    options = {"resultTypes": ["violations"], "preload": False}
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    # Only the violations are sent back. The list of what passed would take longer than the check.
    violations = page.evaluate("options => axe.run(options).then(results => results.violations)", options)
    return [
        f"{violation['id']}: {violation['help']}: {node['html']}"
        for violation in violations
        for node in violation["nodes"]
    ]
