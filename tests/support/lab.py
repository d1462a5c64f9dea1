"""Real JupyterLab on loopback, driven in Chromium."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.kernel import install_kernelspec

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextlib.contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if path is None:
        pytest.skip(f"No browser to drive: none of {', '.join(_BROWSERS)} is on PATH.")
    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        yield browser
        browser.close()


class Lab:
    """One server and one page, in which notebooks are opened in turn."""

    def __init__(self, folder, browser):
        self.folder, self.browser = Path(folder), browser
        self.errors, self.requests = [], []  # the page's uncaught errors, and every address that it asked for

    def __enter__(self):
        own = self.folder / ".jupyter"
        install_kernelspec(own)
        for name, values in _SETTINGS.items():
            path = own / "lab" / "user-settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values), encoding="utf-8")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url, self.token = f"http://127.0.0.1:{port}", secrets.token_hex(16)
        folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_PATH", "IPYTHONDIR"], str(own))
        clean = {name: value for name, value in os.environ.items() if not name.startswith("RLM_")}
        options = ["--no-browser", "--allow-root", "--expose-app-in-browser", "--ip=127.0.0.1", f"--port={port}"]
        options += ["--JupyterNotebookApp.expose_app_in_browser=True"]
        options += ["--LabApp.extension_manager=readonly", "--ServerApp.jpserver_extensions=jupyter_lsp=False"]
        with (own / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab", *options],
                cwd=self.folder,
                env=clean | folders | {"JUPYTER_TOKEN": self.token},
                stdout=log,
                stderr=log,
            )
        try:
            self._await_server(own / "log")
            self.page = self.browser.new_page(viewport={"width": 1400, "height": 1300})
            self.page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))
            self.page.on("request", lambda request: self.requests.append(request.url))
            self.load()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self._api("shutdown", b"")
        try:
            self.process.wait(15)
        except subprocess.TimeoutExpired:
            self.process.kill()

    def _api(self, path, data=None):
        request = urllib.request.Request(f"{self.url}/api/{path}", data, {"Authorization": f"token {self.token}"})
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=10).close()

    def _await_server(self, log):
        deadline = time.monotonic() + 90
        while True:
            try:
                return self._api("status")
            except OSError:
                assert self.process.poll() is None and time.monotonic() < deadline, log.read_text(encoding="utf-8")
                time.sleep(0.2)

    def load(self):
        """A fresh page, with no notebook open."""
        self.page.goto(f"{self.url}/lab?reset&token={self.token}")
        self.page.locator(".jp-Launcher").wait_for(timeout=90_000)
        self.command("application:toggle-left-area")

    def reload(self):
        """As the browser's button does. What was not saved is lost."""
        name = self.on_notebook("return panel.context.path")
        self.page.reload()
        self.page.locator(".jp-NotebookPanel .jp-Cell").first.wait_for(timeout=90_000)
        self.page.evaluate("jupyterapp.restored")
        self.open(name)

    def open_in_notebook_7(self, name):
        self.page.goto(f"{self.url}/notebooks/{name}")
        self.page.locator(".jp-NotebookPanel .jp-Cell").first.wait_for(timeout=90_000)
        self.page.evaluate("async () => { window.panel = jupyterapp.shell.currentWidget }")
        self.on_notebook("await panel.sessionContext.ready; await panel.sessionContext.session.kernel.info")

    def save(self):
        """Returns the outputs of each cell as the file now has them, less the blank ones."""
        name = self.on_notebook("await panel.context.save(); return panel.context.path")
        cells = nbformat.read(self.folder / name, 4).cells
        return [[output.data for output in cell.outputs if output.get("data")] for cell in cells]

    def restart_kernel(self):
        self.on_notebook("await panel.sessionContext.restartKernel(); await panel.sessionContext.session.kernel.info")

    def command(self, name, wait=True, **arguments):
        call = "jupyterapp.commands.execute(name, args)"
        self.page.evaluate(f"async ([name, args]) => {{ {'await ' * wait}{call} }}", [name, arguments])

    def on_notebook(self, script, argument=None):
        """Run JavaScript in which `panel` is the open notebook."""
        return self.page.evaluate(f"async (argument) => {{ const panel = window.panel; {script} }}", argument)

    def create(self, name, *cells):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        self.open(name)

    def open(self, name):
        self.page.evaluate(
            """async (path) => {
                const kernel = { name: "python3" };
                window.panel = await jupyterapp.commands.execute("docmanager:open", { path, kernel });
                await panel.context.ready;
                await panel.sessionContext.ready;
                await panel.sessionContext.session.kernel.info;
            }""",
            name,
        )

    def close(self):
        self.on_notebook("await panel.context.save(); await panel.sessionContext.shutdown(); panel.dispose()")

    def write(self, *cells):
        """Replace the open notebook's cells. Its kernel goes on."""
        self.on_notebook(
            """const shared = panel.model.sharedModel, old = shared.cells.length;
            const cells = argument.map((source) => ({ cell_type: "code", source, metadata: { trusted: true } }));
            shared.insertCells(old, cells);
            shared.deleteCellRange(0, old);""",
            cells,
        )

    def run_all(self, wait=True):
        self.command("notebook:run-all-cells", wait)

    def run(self, index, wait=True):
        """Chosen and run in one go: between two, panels that are drawn again could take their focus back."""
        choose = "panel.content.deselectAll(); panel.content.activeCellIndex = argument"
        self.on_notebook(f"{choose}; {'await ' * wait}jupyterapp.commands.execute('notebook:run-cell')", index)

    def cell(self, index):
        return self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Cell").nth(index)

    def output(self, index):
        return self.cell(index).locator(".jp-OutputArea")

    def start(self, *cells):
        """Run the first of these cells to its end, and return its output once the kernel's panels are in it."""
        self.write(*cells)
        self.run(0)
        expect(self.output(0).locator(".rlm.live")).to_be_visible()
        return self.output(0)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(within, name):
    """By keyboard, as every control can be."""
    expect(button(within, name)).to_be_enabled()
    button(within, name).press("Enter")


def tile(panels, name):
    return panels.locator(".group", has_text=name).locator("i").first
