"""A Synod worker that needs only Python's standard library. Change ROLE and handle()."""

import http.client
import json
import os
import random
import signal
import socket
import sys
import threading
import urllib.error
import urllib.request
import uuid

ROLE = "editor"
LEASE_SEC = 60
HEARTBEAT_SEC = 15
WAIT_SEC = 5  # How long a claim waits for work, and so how long an idle worker takes to stop.


def handle(item: dict, lost: threading.Event) -> dict:
    """Returns the item's output. Long work should give up once `lost` is set."""
    answers = item["context"]["predecessors"]["research"]["results"]
    return {"summary": " ".join(one["answer"] for one in answers if one)}


class Refusal(Exception):
    def __init__(self, code: str, message: str, hint: str = "", details: object = None, **_: object):
        super().__init__(f"{code}: {message} {json.dumps(details) if details else hint}".strip())
        self.code = code


def call(operation: str, arguments: dict) -> dict:
    """One call. A broken connection is the refusal `unavailable`, as is an answer that is not Synod's."""
    request = urllib.request.Request(
        f"{os.environ['SYNOD_URL'].strip().rstrip('/')}/v1/{operation}",
        data=json.dumps(arguments, allow_nan=False).encode(),
        headers={"Authorization": f"Bearer {os.environ['SYNOD_TOKEN'].strip()}", "Content-Type": "application/json"},
    )
    try:
        try:
            response = urllib.request.urlopen(request, timeout=WAIT_SEC + 15)
        except urllib.error.HTTPError as refused:
            raise Refusal(**json.load(refused)["error"]) from None
        with response:
            return json.load(response)
    except (OSError, http.client.HTTPException, json.JSONDecodeError, KeyError, TypeError) as error:
        raise Refusal("unavailable", f"Synod did not answer: {error}") from None


def insist(operation: str, arguments: dict, stop: threading.Event = threading.Event()) -> dict:
    """Repeats a call through an outage, or until a person has approved it. Once `stop` is set, it gives up with {}."""
    pause_sec = 0.1
    while True:
        try:
            return call(operation, arguments)
        except Refusal as refusal:
            if refusal.code not in ("unavailable", "rate.limited", "approval.required"):
                raise
            if pause_sec == 0.1:
                print(refusal, file=sys.stderr)
        if stop.wait(pause_sec * random.uniform(0.5, 1)):
            return {}
        pause_sec = min(pause_sec * 2, 5)


def keep_lease(lease: dict, done: threading.Event, lost: threading.Event) -> None:
    while not done.wait(HEARTBEAT_SEC):
        try:
            call("work.heartbeat", lease)
        except Refusal as refusal:
            if refusal.code == "lease.lost":
                return lost.set()


def attempt(item: dict) -> None:
    lease = {"lease_token": item["lease_token"]}
    done, lost = threading.Event(), threading.Event()
    threading.Thread(target=keep_lease, args=(lease, done, lost), daemon=True).start()
    try:
        output = handle(item, lost)
        insist("work.complete", {**lease, "output": output})
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        print(f"{item['node']} of {item['run_id']}: {reason}", file=sys.stderr)
        try:
            insist("work.fail", {**lease, "error": reason[:10_000]})
        except Refusal as refusal:
            if refusal.code != "lease.lost":
                raise
    finally:
        done.set()


def main() -> None:
    if not (os.environ.get("SYNOD_URL", "").strip().startswith("http") and os.environ.get("SYNOD_TOKEN")):
        sys.exit("Set SYNOD_URL, such as http://127.0.0.1:7420, and SYNOD_TOKEN.")
    stop = threading.Event()

    def drain(number: int, _frame: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)  # A second one ends the worker at once.

    signal.signal(signal.SIGINT, drain)
    signal.signal(signal.SIGTERM, drain)

    claim = {"agent_id": f"{ROLE}@{socket.gethostname()}", "role": ROLE, "lease_sec": LEASE_SEC}
    warned = None
    while not stop.is_set():
        # With a key, a claim whose answer was lost gets the same item when it is repeated.
        item = insist("work.claim", {**claim, "wait_ms": WAIT_SEC * 1000, "idempotency_key": str(uuid.uuid4())}, stop)
        if item.get("claimed"):
            attempt(item)
            continue
        if item.get("warning", warned) != warned:
            warned = item["warning"]
            print(warned, file=sys.stderr)
        stop.wait(0.25)


if __name__ == "__main__":
    try:
        main()
    except Refusal as refusal:
        sys.exit(str(refusal))
