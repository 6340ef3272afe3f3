"""Starts the executable that came with this package, which need not be on the PATH."""

import os
import subprocess
import sys
from importlib.metadata import files

installed = (file for file in files("punnett") or [] if file.name in ("punnett", "punnett.exe"))
executable = next((str(file.locate()) for file in installed), None)
if executable is None:
    sys.exit("error: the executable is missing; install Punnett again, with `pip install --force-reinstall`")
if sys.platform == "win32":
    sys.exit(subprocess.call([executable, *sys.argv[1:]]))
os.execv(executable, [executable, *sys.argv[1:]])
