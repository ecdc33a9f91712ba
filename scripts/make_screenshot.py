"""Writes docs/images/report.png: the top of the example table's report. It needs Chromium."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import graphclust as gc

ROOT = Path(__file__).parents[1]

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    report = Path(folder, "report.html")
    with gc.open_store(Path(folder, "store.db")) as store:
        dataset = store.load(ROOT / "examples/customers.csv", label="persona")
        store.report(store.cluster(dataset.name), report)

    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1000, "height": 1000})
    page.goto(report.as_uri())
    page.wait_for_selector("[data-ready]")
    page.screenshot(path=ROOT / "docs/images/report.png")
