"""Builds the executable, and registers its kernel in a home folder of the tests' own."""

import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def punnett(tmp_path_factory):
    build = ["cargo", "build", "--locked", "--workspace", "--message-format=json"]
    output = subprocess.run(build, cwd=Path(__file__).parents[2], check=True, stdout=subprocess.PIPE).stdout
    (executable,) = filter(None, (json.loads(line).get("executable") for line in output.splitlines()))
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ["XDG_DATA_HOME", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"]:
            patch.setenv(name, str(home / name.lower()))
        patch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
        subprocess.run([executable, "install"], check=True)
        yield executable
