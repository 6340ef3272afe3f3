"""The REPL, in a pseudo-terminal with an emulated screen."""

import os
import re
import subprocess
import time
from pathlib import Path

import pexpect
import pyte
import pytest


class Terminal:
    def __init__(self, executable, folder):
        environment = {**os.environ, "TERM": "xterm", "XDG_DATA_HOME": str(folder), "TMPDIR": str(folder)}
        environment.pop("NO_COLOR", None)
        self.process = pexpect.spawn(executable, dimensions=(60, 160), env=environment, encoding="utf-8")
        self.screen = pyte.Screen(160, 60)
        self.screen.write_process_input = self.process.send
        self.stream = pyte.Stream(self.screen)
        self.shows(r"punnett>\Z")

    def shows(self, pattern):
        deadline = time.monotonic() + 30
        while True:
            text = "\n".join(line.rstrip() for line in self.screen.display).rstrip()
            if found := re.search(pattern, text, re.MULTILINE):
                return found
            assert time.monotonic() < deadline, text
            try:
                self.stream.feed(self.process.read_nonblocking(65536, timeout=0.05))
            except pexpect.TIMEOUT:
                pass

    def enter(self, keys, answer):
        self.process.send(keys + "\r")
        return self.shows(rf"^{answer}\npunnett>\Z")


@pytest.fixture
def terminal(punnett, tmp_path):
    terminal = Terminal(punnett, tmp_path)
    yield terminal
    terminal.process.close(force=True)


def test_input_runs_over_several_lines(terminal):
    terminal.process.send("fn half(x) {\r")
    terminal.shows(r"\.\.\.\Z")
    terminal.enter("x / 2 } half(3)", r"1\.5")


def test_errors_help_completion_and_colour(terminal):
    terminal.enter("sqrtt(4)", r"hint: did you mean `sqrt`\?")
    terminal.enter("?sqrt", r"sqrt\(1073 / 2128\)")
    terminal.process.send("let x = factori\t")
    terminal.shows(r"factorial\Z")
    assert terminal.screen.buffer[terminal.screen.cursor.y][len("punnett> ")].fg == "magenta"
    terminal.enter("(5); x", "120")


def test_ctrl_c_stops_a_loop_or_clears_the_line(terminal):
    terminal.process.send('let x = 6; print("go"); loop { }\r')
    terminal.shows("^go$")
    terminal.process.sendintr()
    terminal.shows(r"interrupted[\s\S]*punnett>\Z")
    terminal.process.send("nonsense")
    terminal.shows(r"nonsense\Z")
    terminal.process.sendintr()
    terminal.shows(r"punnett>\Z")
    terminal.enter("x * 7", "42")


def test_history_outlives_the_process(terminal, punnett, tmp_path):
    terminal.enter("6 * 7", "42")
    terminal.process.sendeof()
    terminal.process.expect(pexpect.EOF)
    assert terminal.process.wait() == 0
    again = Terminal(punnett, tmp_path)
    again.enter("\x1b[A", "42")
    again.process.close(force=True)


def test_a_plot_is_previewed_and_saved(terminal):
    saved = terminal.enter("plot(lod_counts(12, 28))", r"saved (\S+)")
    terminal.shows("[⠁-⣿]{3}")
    assert Path(saved[1]).read_bytes().startswith(b"\x89PNG")


def test_piped_lines_are_taken_as_typed(punnett):
    result = subprocess.run([punnett], input="let x = [1,\n2];\nnope\nx / 2\n", capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "[0.5, 1]\n")
