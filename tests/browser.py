"""The system's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def browser_page(allowed):
    """Fails if the page logs an error, opens a dialog or asks for an address that does not start with `allowed`."""
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    def route(request):
        if request.request.url.startswith(allowed):
            return request.continue_()
        trouble.append(request.request.url)
        return request.abort()

    trouble = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 700})
        page.route("**/*", route)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        yield page
    assert trouble == []
