"""For each line of JSON on stdin, runs its code on the peer that it names, and prints one measurement."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL
from time import perf_counter

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import start_new_kernel


def run_cell(client: BlockingKernelClient, code: str) -> object:
    outputs: list[dict] = []
    reply = client.execute_interactive(code, output_hook=outputs.append)
    assert reply["content"]["status"] == "ok", reply["content"]
    return next(json.loads(one["content"]["data"]["text/plain"]) for one in outputs if one["msg_type"] == "execute_result")


def in_new_kernel(code: str) -> tuple[object, float]:
    """The time ends with the result, and leaves out the shutdown."""
    start = perf_counter()
    manager, client = start_new_kernel(stderr=DEVNULL)
    result = run_cell(client, code), perf_counter() - start
    client.stop_channels()
    manager.shutdown_kernel(now=True)
    return result


def in_warm_kernel(code: str) -> tuple[object, float]:
    start = perf_counter()
    return run_cell(warm_client, code), perf_counter() - start


def in_this_process(code: str) -> tuple[object, float]:
    statements, _, last = code.rpartition("\n")
    names: dict[str, object] = {}
    start = perf_counter()
    exec(statements, names)
    return eval(last, names), perf_counter() - start


def kernel_megabytes(code: str) -> float:
    manager, client = start_new_kernel(stderr=DEVNULL)
    run_cell(client, code)
    rollup = Path(f"/proc/{manager.provisioner.pid}/smaps_rollup").read_text()
    client.stop_channels()
    manager.shutdown_kernel(now=True)
    return int(re.findall(r"^Pss: +(\d+)", rollup, re.MULTILINE)[0]) / 1024


RUNNERS: dict[str, Callable[[str], tuple[object, float]]] = {
    "new kernel": in_new_kernel,
    "warm kernel": in_warm_kernel,
    "unconfined": in_this_process,
}

warm_client: BlockingKernelClient
if sys.argv[1] == "warm kernel":
    warm_manager, warm_client = start_new_kernel(stderr=DEVNULL)

for line in sys.stdin:
    job = json.loads(line)
    if sys.argv[1] == "memory":
        print(kernel_megabytes(job["code"]), flush=True)
        continue
    runs = [RUNNERS[sys.argv[1]](job["code"]) for _ in range(job["times"])]
    assert all(output == job["expected"] for output, _ in runs), runs
    print(sum(seconds for _, seconds in runs) * 1000 / len(runs), flush=True)

if sys.argv[1] == "warm kernel":
    warm_manager.shutdown_kernel(now=True)
