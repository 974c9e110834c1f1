"""The example worker, held up in its first item: once until the lease is lost, and again until a line comes on stdin."""

import itertools
import sys
import threading

import worker

handle = worker.handle
turns = itertools.count(1)


def held_up(item: dict, lost: threading.Event) -> dict:
    turn = next(turns)
    if turn == 1:
        print(item["lease_token"], flush=True)
        lost.wait()
        print("lease.lost", flush=True)
        return {"summary": "Too late."}
    if turn == 2:
        print("working", flush=True)
        sys.stdin.readline()
    return handle(item, lost)


worker.handle, worker.HEARTBEAT_SEC, worker.WAIT_SEC = held_up, 0.2, 1
worker.main()
