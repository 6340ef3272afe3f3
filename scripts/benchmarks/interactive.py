"""Start-up against Rscript, and the kernel against ipykernel."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial

import psutil
from harness import Row, punnett, run, side_by_side
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import start_new_kernel


def round_trip(client: BlockingKernelClient) -> float:
    start = time.perf_counter()
    client.execute_interactive("12 / 40", output_hook=lambda _: None)
    return 1000 * (time.perf_counter() - start)


def rows() -> Iterator[Row]:
    ours, theirs = side_by_side(
        lambda: run([punnett(), "eval", "12 / 40"])[0], lambda: run(["Rscript", "-e", "12 / 40"])[0], 21
    )
    yield Row("Start, evaluate and exit", 1000 * ours, "Rscript", 1000 * theirs, 10, "ms")

    with tempfile.TemporaryDirectory() as prefix:
        subprocess.run([punnett(), "install", "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)
        os.environ["JUPYTER_PATH"] = f"{prefix}/share/jupyter"
        kernels = [start_new_kernel(kernel_name=name) for name in ("punnett", "python3")]
    ours, theirs = side_by_side(partial(round_trip, kernels[0][1]), partial(round_trip, kernels[1][1]), 300)
    yield Row("A cell's round trip", ours, "ipykernel", theirs, 1, "ms")
    ours, theirs = (child.memory_info().rss / 2**20 for child in psutil.Process().children())
    yield Row("The kernel's resident memory", ours, "ipykernel", theirs, 2, "MB")
    for manager, client in kernels:
        client.stop_channels()
        manager.shutdown_kernel()
