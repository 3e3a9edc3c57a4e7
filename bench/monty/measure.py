"""For each line of JSON on stdin, runs its code in clean sessions of one Monty pool, and prints the mean milliseconds."""

import json
import sys
from time import perf_counter

from pydantic_monty import Monty


def add(a: int, b: int) -> int:
    return a + b


with Monty(pre_warm=1) as pool:
    for line in sys.stdin:
        job = json.loads(line)
        start = perf_counter()
        for _ in range(job["times"]):
            with pool.checkout(limits={"max_suspensions": 1_000_000}) as session:
                output = session.feed_run(job["code"], inputs={"input": job["input"]}, external_lookup={"add": add})
            assert output == job["expected"], output
        print((perf_counter() - start) * 1000 / job["times"], flush=True)
