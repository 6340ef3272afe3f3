"""What several groups of tests share."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import nbclient
import nbformat
from jupyter_client.manager import start_new_kernel

PROJECT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "punnett"
WAIT = 300


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def program(name):
    found = shutil.which(name)
    assert found, f"put {name} on the PATH, as .ci/run does"
    return found


def build(*options):
    output = run("cargo", "build", "--locked", "--workspace", "--message-format=json", *options, cwd=PROJECT)
    (executable,) = filter(None, (json.loads(line).get("executable") for line in output.splitlines()))
    return executable


def execute(notebook, folder):
    """Runs a notebook in a folder, and gives all of its outputs."""
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    nbformat.validate(notebook)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


class Kernel:
    def __init__(self):
        self.manager, self.client = start_new_kernel(kernel_name="punnett")

    def until(self, request, wanted):
        """The request's broadcasts, up to the first that is wanted."""
        seen = []
        while not seen or not wanted(seen[-1]):
            message = self.client.get_iopub_msg(timeout=WAIT)
            if message["parent_header"].get("msg_id") == request:
                seen.append({"type": message["msg_type"], **message["content"]})
        return seen

    def finish(self, request):
        seen = self.until(request, lambda message: message.get("execution_state") == "idle")
        while (reply := self.client.get_shell_msg(timeout=WAIT))["parent_header"]["msg_id"] != request:
            pass
        return reply["content"], [message for message in seen if message["type"] not in ("status", "execute_input")]

    def run(self, code, **options):
        return self.finish(self.client.execute(code, **options))

    def value(self, code):
        return self.run(code)[1][-1]["data"]["text/plain"]
