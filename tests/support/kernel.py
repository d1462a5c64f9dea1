"""A real IPython kernel, started in the present folder, and what a notebook would show of its messages."""

import json
import queue
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

WIDGET = "application/vnd.jupyter.widget-view+json"


def install_kernelspec(data_folder):
    """A python3 kernel of this very interpreter, whatever else the machine has. Returns the folder of kernels."""
    folder = Path(data_folder) / "kernels" / "python3"
    folder.mkdir(parents=True, exist_ok=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--HistoryManager.enabled=False"]
    spec = {"argv": argv, "display_name": "Python 3", "language": "python"}
    (folder / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    return folder.parent


@dataclass
class Executed:
    id: str
    reply: dict = field(default_factory=dict)
    printed: str = ""  # both streams
    displays: list = field(default_factory=list)  # each as it stands after its updates
    traceback: list = field(default_factory=list)

    @property
    def text(self):
        return "\n".join(shown["text/plain"] for shown in self.displays if "text/plain" in shown)

    @property
    def html(self):
        return "".join(shown.get("text/html", "") for shown in self.displays)


class Kernel:
    def __init__(self, folder):
        specs = KernelSpecManager(kernel_dirs=[str(install_kernelspec(folder))])
        self.manager = KernelManager(kernel_name="python3", kernel_spec_manager=specs)
        self.manager.start_kernel(cwd=str(folder))
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(60)
        self.comm_messages = []  # (comm id, content) of each custom message to the browser
        self.widget = None  # the comm id of the widget displayed last
        self._cells, self._idle, self._displays = {}, set(), {}

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def begin(self, code):
        cell = Executed(self.client.execute(code, stop_on_error=False))
        self._cells[cell.id] = cell
        return cell

    def end(self, cell):
        self.until(lambda: cell.id in self._idle)
        while not cell.reply:
            reply = self.client.get_shell_msg(timeout=60)
            if asked := self._cells.get(reply["parent_header"]["msg_id"]):
                asked.reply = reply["content"]
        return cell

    def run(self, code):
        """Run a cell that must succeed."""
        cell = self.end(self.begin(code))
        assert cell.reply["status"] == "ok", cell.printed + "\n".join(cell.traceback)
        return cell

    def value(self, expression):
        return json.loads(self.run(f"print(__import__('json').dumps({expression}))").printed)

    def complete(self, code):
        """Each whole line that Tab offers."""
        found = self.client.complete(code, reply=True, timeout=60)["content"]
        return [code[: found["cursor_start"]] + match for match in found["matches"]]

    def send(self, ask, **data):
        """What the panels send when they are clicked."""
        content = {"comm_id": self.widget, "data": {"method": "custom", "content": {"ask": ask, **data}}}
        self.client.shell_channel.send(self.client.session.msg("comm_msg", content))

    def received(self, key):
        """The latest value of a key, or of a part, that the present widget was sent."""
        contents = [content for comm, content in self.comm_messages if comm == self.widget]
        found = [content.get("parts", content).get(key) for content in contents]
        return next((value for value in reversed(found) if value is not None), None)

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "The kernel did not get there in time"
            try:
                self._note(self.client.get_iopub_msg(timeout=0.05))
            except queue.Empty:
                continue

    def _note(self, message):
        content, parent = message["content"], message["parent_header"].get("msg_id")
        cell = self._cells.get(parent, Executed(""))
        display_id = content.get("transient", {}).get("display_id")
        match message["msg_type"]:
            case "status" if content["execution_state"] == "idle":
                self._idle.add(parent)
            case "stream":
                cell.printed += content["text"]
            case "error":
                cell.traceback = content["traceback"]
            case "display_data" | "execute_result":
                cell.displays.append(content["data"])
                self._displays[display_id] = content["data"]
                if WIDGET in content["data"]:
                    self.widget = content["data"][WIDGET]["model_id"]
            case "update_display_data":
                self._displays[display_id].clear()
                self._displays[display_id].update(content["data"])
            case "comm_msg" if content["data"]["method"] == "custom":
                self.comm_messages.append((content["comm_id"], content["data"]["content"]))
