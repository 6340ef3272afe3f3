"""`punnett lab`, in headless Chromium."""

import json
import os
import shutil
import signal
import subprocess
import time
import urllib.error
import urllib.request

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.extended


@pytest.fixture
def server(punnett, tmp_path):
    # A user's own settings must not open the server up.
    careless = {"ServerApp": {"ip": "0.0.0.0"}, "IdentityProvider": {"token": ""}}
    (tmp_path / "jupyter_server_config.json").write_text(json.dumps(careless))
    folders = dict.fromkeys(["JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR"], str(tmp_path))
    command = [punnett, "lab", "--no-browser", "--", "--LabApp.news_url=None"]
    process = subprocess.Popen(command, cwd=tmp_path, env={**os.environ, **folders}, start_new_session=True)
    try:
        deadline = time.monotonic() + 60
        while not list(tmp_path.glob("jpserver-file-to-run-*-open.html")):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        yield json.loads(next(tmp_path.glob("jpserver-*.json")).read_text())
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def test_the_starter_notebook_draws_its_plots(server, tmp_path):
    sockets = psutil.Process(server["pid"]).net_connections()
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server["url"] + "api/contents")

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install Chromium"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1400, "height": 1900})
        expect.set_options(timeout=60_000)
        page.goto(next(tmp_path.glob("jpserver-file-to-run-*-open.html")).as_uri())
        expect(page.get_by_text("Punnett | Idle")).to_be_visible()
        cells = page.locator(".jp-CodeCell")
        for index in range(3):
            cells.nth(index).locator(".cm-content").click()
            page.keyboard.press("Control+Enter")
            expect(cells.nth(index).locator(".jp-OutputArea-output")).to_be_visible()
        expect(cells.nth(1).locator("table").first).to_contain_text("0.209131")
        for index in (0, 2):
            expect(cells.nth(index).locator(".jp-RenderedImage img")).not_to_have_js_property("naturalWidth", 0)
        keyword = cells.first.locator(".cm-line span", has_text="let").first
        colour = "element => getComputedStyle(element).color"
        assert keyword.evaluate(colour) != cells.first.locator(".cm-line").first.evaluate(colour)
        page.screenshot(path=tmp_path / "lab.png")
