import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import graphclust as gc

expect.set_options(timeout=30_000)  # drawing is slow on a busy machine


@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path).new_context(offline=True)


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails on any error, dialog or request that the page makes."""
    faults = []
    page = browser.new_page()

    def open_page(path, width=1000):
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url != path.as_uri() and faults.append(sent.url))
        page.goto(path.as_uri())
        page.wait_for_selector(".run[data-ready]", state="attached")
        return page

    yield open_page
    page.close()
    assert faults == []


@pytest.fixture
def store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as store:
        yield store


@pytest.fixture
def reported(store, tmp_path):
    """Clusters a table, and gives the run and the path of its report."""

    def report(source, estimator=None, name="table", **options):
        run = store.cluster(name, estimator, source=source, **options)
        store.report(run, tmp_path / "report.html")
        return run, tmp_path / "report.html"

    return report
