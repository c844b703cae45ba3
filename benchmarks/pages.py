"""What an admin waits for: a small file in a real browser, and pages beside 200 open streams."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from benchmarks import files
from benchmarks.rig import PASSWORD, Rig
from benchmarks.speed import ROUNDS, Line
from tests.support.browser import launch_chromium, watched_page

# Timed in the page, from the press of the button until Review is there.
_TIME_TO_REVIEW = """() => new Promise((resolve) => {
  const began = performance.now();
  new MutationObserver(() => document.querySelector("#accept") && resolve(performance.now() - began))
    .observe(document.body, { childList: true, subtree: true });
  document.querySelector("#upload-form button").click();
})"""


def small_file(rig: Rig) -> Iterator[Line]:
    starts = [_times_to_review(rig) for _ in range(ROUNDS)]
    first, later = (
        median(times[0] for times in starts),
        median(start for times in starts for start in times[1:]),
    )
    yield (
        "100 rows, from upload to Review in Chromium",
        f"{later:.2f} s; the first after a start {first:.2f} s",
    )


def _times_to_review(rig: Rig) -> list[float]:
    with (
        rig.install() as install,
        install.served() as server,
        launch_chromium() as browser,
        watched_page(browser) as page,
    ):
        page.goto(server.url)
        page.fill("[name=email]", "ana@example.com")
        page.fill("[name=password]", PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        times = []
        for _ in range(4):
            page.goto(f"{server.url}/resources/users")
            page.set_input_files("#file", rig.users(100))
            times.append(page.evaluate(_TIME_TO_REVIEW) / 1000)
    return times


def streams(rig: Rig) -> Iterator[Line]:
    file = files.write_csv(rig.folder / "naps.csv", ["code"], ([number] for number in range(3000)))
    with (
        rig.install("PostgreSQL", samples=False) as install,
        install.served() as server,
        ExitStack() as stack,
    ):
        server.wait(upload := server.upload("naps", file), "staged")
        server.accept(upload)
        opened = [stack.enter_context(server.open(f"/uploads/{upload}/stream")) for _ in range(201)]
        assert [response.status for response in opened] == [200] * 200 + [204]
        opened[-1].close()  # as a browser would: gunicorn waits two seconds for that
        times = []
        for _ in range(100):
            time.sleep(0.1)
            began = time.perf_counter()
            server.get("/")
            times.append((time.perf_counter() - began) * 1000)
        assert server.summary(upload)["status"] == "processing"
    yield (
        "The first page, beside 200 streams of a running import",
        f"{median(times):.0f} ms; slowest of 100, {max(times):.0f} ms",
    )


def writes_beside_an_import(rig: Rig) -> Iterator[Line]:
    """SQLite has one writer, so an upload's several commits each wait for a gap between chunks."""
    with rig.install() as install, install.served() as server:
        server.wait(upload := server.upload("users", rig.users(rig.scaled(400_000))), "staged")
        server.accept(upload)
        times = []
        while server.summary(upload)["status"] != "processed":
            began = time.perf_counter()
            server.upload("users", rig.users(100))
            times.append(time.perf_counter() - began)
            time.sleep(1)
    yield (
        "Uploading 100 rows during a large import on SQLite",
        f"{median(times):.2f} s; slowest of {len(times)}, {max(times):.1f} s",
    )
