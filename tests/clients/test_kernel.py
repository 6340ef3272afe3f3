"""The kernel, through a real client."""

import base64
import os
import queue
import signal
import struct
import subprocess
import time

import nbformat
import pytest
import zmq
from jupyter_client.session import Session
from support import WAIT, execute


def test_output_keeps_its_order(kernel):
    _, outputs = kernel.run('print(1); note("n"); plot([1, 2]); print(2); table(#{ a: ["<b>"] })')
    kinds = [output.get("name", output["type"]) for output in outputs]
    assert kinds == ["stdout", "stderr", "display_data", "stdout", "execute_result"]
    assert all("text/plain" in output["data"] for output in outputs if "data" in output)
    assert "&lt;b&gt;" in outputs[-1]["data"]["text/html"]
    (pixels,) = struct.unpack(">I", base64.b64decode(outputs[2]["data"]["image/png"])[16:20])
    assert pixels == 2 * outputs[2]["metadata"]["image/png"]["width"]


def test_a_flood_arrives_whole_in_few_messages(kernel):
    _, outputs = kernel.run("for i in 0..100000 { print(i); }")
    texts = [output["text"] for output in outputs if output["type"] == "stream"]
    assert "".join(texts).split() == [str(i) for i in range(100000)]
    assert len(texts) < 2000


@pytest.mark.parametrize("by_signal", [False, True])
@pytest.mark.parametrize(
    "code",
    [
        "loop { try { loop { } } catch { } }",
        "replicate(1e7, || sum(rnorm(1e4)))",
        "qbeta(runif(2e7), 1e9, 1e9)",
        "let y = rnorm(1e5); fit(log_likelihood(#{ m: 1 }, |p| log(dt(y - p.m, 3))), #{ starts: 10000 })",
    ],
)
def test_an_interrupt_keeps_the_variables(kernel, code, by_signal):
    request = kernel.client.execute(f'let kept = 7; print("started"); {code}')
    kernel.until(request, lambda message: message["type"] == "stream")
    if by_signal:
        os.kill(kernel.manager.provisioner.pid, signal.SIGINT)
    else:
        kernel.manager.interrupt_kernel()
    assert kernel.finish(request)[0]["ename"] == "KeyboardInterrupt"
    assert kernel.value("kept") == "7"


def test_long_work_shows_a_bar(kernel):
    request = kernel.client.execute("replicate(1e7, || sum(rnorm(1e4)))")
    bar = kernel.until(request, lambda message: message["type"] == "update_display_data")[-1]
    assert "/10000000" in bar["data"]["text/plain"]
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request)[1][-2]["data"] == {}


@pytest.mark.parametrize("code", ["fn f(n) { f(n + 1) } f(0)", "zeros(1e13)", "(" * 50000, "let = ", '"open'])
def test_nothing_kills_it(kernel, code):
    kernel.run("let kept = 7;")
    reply, outputs = kernel.run(code)
    assert (reply["status"], outputs[-1]["type"]) == ("error", "error")
    assert kernel.value("kept") == "7"


def test_a_failure_aborts_the_cells_queued_behind_it(kernel):
    first = kernel.client.execute('input(); throw "no"', allow_stdin=True)
    kernel.client.get_stdin_msg(timeout=WAIT)
    second = kernel.client.execute("let x = 1;")
    kernel.client.input("")
    assert [kernel.finish(request)[0]["status"] for request in (first, second)] == ["error", "aborted"]
    assert "unknown variable" in kernel.run("x")[0]["evalue"]


def test_input(kernel):
    request = kernel.client.execute('to_float(input("n? ")) * 2', allow_stdin=True)
    assert kernel.client.get_stdin_msg(timeout=WAIT)["content"]["prompt"] == "n? "
    kernel.client.input("21")
    assert kernel.finish(request)[1][-1]["data"]["text/plain"] == "42"
    assert "takes no input" in kernel.run("input()", allow_stdin=False)[0]["evalue"]
    request = kernel.client.execute("input()", allow_stdin=True)
    kernel.client.get_stdin_msg(timeout=WAIT)
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request)[0]["ename"] == "KeyboardInterrupt"


def test_a_wrongly_signed_message_is_ignored(kernel):
    kernel.run("let x = 1;")
    socket = kernel.client.shell_channel.socket
    Session(key=b"wrong").send(socket, "execute_request", {"code": "x = 2;"})
    socket.send_multipart([b"not", b"a message"])
    assert kernel.value("x") == "1"
    with pytest.raises(queue.Empty):
        kernel.client.get_shell_msg(timeout=0.1)


def test_positions_count_code_points(kernel):
    reply, _ = kernel.finish(kernel.client.complete('"🧬🧬" + pchi + 1', 11))
    assert (reply["matches"], reply["cursor_start"], reply["cursor_end"]) == (["pchisq"], 7, 11)
    assert kernel.finish(kernel.client.inspect("sqrt", 99))[0]["found"]
    assert kernel.finish(kernel.client.comm_info())[0]["comms"] == {}


def test_the_heartbeat_echoes(kernel):
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.rcvtimeo = WAIT * 1000
        socket.connect(f"tcp://{kernel.manager.ip}:{kernel.manager.hb_port}")
        socket.send(b"beat")
        assert socket.recv() == b"beat"


def test_restart_and_shutdown(kernel):
    kernel.run("let x = 1;")
    kernel.manager.restart_kernel()
    kernel.client.wait_for_ready(timeout=WAIT)
    assert "unknown variable" in kernel.run("x")[0]["evalue"]
    kernel.until(kernel.client.execute("loop { }"), lambda message: message["type"] == "execute_input")
    kernel.client.shutdown()
    deadline = time.monotonic() + WAIT
    while kernel.manager.is_alive() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not kernel.manager.is_alive()


def test_every_lesson_prints_the_same_as_a_notebook_and_as_a_script(punnett, tmp_path):
    subprocess.run([punnett, "examples", tmp_path], check=True)
    paths = sorted(tmp_path.glob("*.ipynb"))
    assert paths
    for path in paths:
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        outputs = execute(notebook, tmp_path)
        assert any("image/png" in output.get("data", {}) for output in outputs)
        script = subprocess.run(
            [punnett, "run", path.with_suffix(".rhai")], cwd=tmp_path, capture_output=True, text=True
        )
        lines = iter(script.stdout.splitlines())
        printed = "".join(output.text for output in outputs if output.get("name") == "stdout")
        assert all(line in lines for line in printed.splitlines())
