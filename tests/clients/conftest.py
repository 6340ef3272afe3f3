"""Builds the executable, and registers its kernel in a home folder of the tests' own."""

import pytest
from support import Kernel, build, run


@pytest.fixture(scope="session", autouse=True)
def punnett(tmp_path_factory):
    executable = build()
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ["XDG_DATA_HOME", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"]:
            patch.setenv(name, str(home / name.lower()))
        patch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
        run(executable, "install")
        yield executable


@pytest.fixture
def kernel():
    kernel = Kernel()
    yield kernel
    kernel.client.stop_channels()
    kernel.manager.shutdown_kernel(now=True)


@pytest.fixture
def no_kernels(tmp_path, monkeypatch):
    """A Jupyter data folder with nothing in it yet."""
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    return tmp_path / "jupyter"
