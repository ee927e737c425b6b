#!/usr/bin/python3
"""A sampler for plain lines, to show what a stage must do. docs/protocol.md has the rules.

    terapipe sort --stage sampler=launch/examples/sampler.py FILE

It needs Debian's python3-zmq and python3-msgpack. Only `sample` is particular to samplers.
"""

import os
import random
import secrets
import sys
import time
from collections.abc import Callable
from typing import Any

import msgpack  # type: ignore[import]
import zmq

VERSION = 1
HEARTBEAT_S = 0.2
LEASE_S = 30

LINES_PER_CUT = 8
WINDOW_BYTES = 4096
CUT_BYTES = 128  # a cut need not be a whole line

Map = dict[str, Any]  # a field that is zero or empty is absent, hence `get` throughout


class Unsupported(Exception):
    pass


def check_support(job: Map, task: Map) -> None:
    """Only where a line is its own sort string can cuts be taken straight from the file."""
    ordering = job.get("ordering", {})
    if (job.get("layout", {}).get("kind", "lines") != "lines"
            or job.get("counting", {}).get("unit", "records") != "records"
            or any(ordering.get(field) for field in ("keys", "flags", "comment_prefix"))):
        raise Unsupported("it knows only whole lines in byte order")
    if (job.get("kind") == "sample" or "cuts_origin" in task
            or job.get("sampler", {}).get("kind", "default") != "default"):
        raise Unsupported("it does not choose where parts begin")


def draw_line(extent: Map, terminator: bytes, chance: random.Random) -> bytes:
    """The start of the line after a random byte, or nothing if no line begins nearby."""
    with open(extent["source"]["path"], "rb") as file:
        file.seek(extent.get("offset", 0) + chance.randrange(extent["size"]))
        window = file.read(WINDOW_BYTES)
    return window.partition(terminator)[2].partition(terminator)[0][:CUT_BYTES]


def sample(job: Map, task: Map, pulse: Callable[[], None]) -> Map:
    """The receipt. Any rising cuts give the right output, so what is hard to read is left out."""
    check_support(job, task)
    extents = [extent for extent in task.get("extents", []) if extent.get("size")
               and not extent["source"].get("spool_site") and not extent["source"].get("bundle")]
    if not extents:
        return {}

    plan = job["plan"]
    cut_count = min(task.get("input_bytes", 0) // plan["bucket_bytes"], plan["most_cuts"])
    terminator = bytes([job.get("layout", {}).get("terminator", 0)])
    chance = random.Random(0)  # so that every attempt gives the same receipt
    sizes = [extent["size"] for extent in extents]
    lines = []
    for extent in chance.choices(extents, sizes, k=(cut_count + 1) * LINES_PER_CUT):
        lines.append(draw_line(extent, terminator, chance))
        pulse()
    cuts = set(sorted(lines)[LINES_PER_CUT::LINES_PER_CUT])
    return {"cuts": {"suffixes": sorted(cuts)}, "sampling": {"keys": len(lines)}}


class Stage:
    """Serves the one job whose command started this process."""

    def __init__(self, role: str, perform: Callable[[Map, Map, Callable[[], None]], Map]) -> None:
        self.perform = perform
        self.name = f"{role}-{secrets.token_hex(8)}"
        self.job: Map = {}
        self.status: Map = {"role": role, "host": os.environ["TERAPIPE_HOST"], "pid": os.getpid(),
                            "slot": int(os.environ["TERAPIPE_SLOT"]), "epoch": 0, "ticket": 0}
        self.greeted = False
        self.spoke_at = self.heard_at = time.monotonic()

        endpoint = os.environ["TERAPIPE_JOIN"]
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        context.setsockopt(zmq.LINGER, 0)
        self.outbox = context.socket(zmq.PUSH)
        self.outbox.connect(endpoint)
        self.inbox = context.socket(zmq.SUB)
        self.inbox.subscribe("stages.")
        self.inbox.subscribe(self.name)
        self.inbox.connect(endpoint + ".pub")

    def report(self, **changes: object) -> None:
        self.status.update(changes)
        self.outbox.send(msgpack.packb({"version": VERSION, "type": "status", "sender": self.name,
                                        "job_id": self.job.get("id"), "status": self.status}))
        self.spoke_at = time.monotonic()

    def pulse(self) -> None:
        """Repeating the whole status is both the heartbeat and the cure for any lost message."""
        if self.greeted and time.monotonic() - self.spoke_at >= HEARTBEAT_S:
            self.report()

    def carry_out(self, order: Map) -> None:
        self.report(ticket=order["ticket"], state="busy", receipt=None, failure=None)
        try:
            receipt = self.perform(self.job, order.get("work", {}), self.pulse)
        except (Unsupported, OSError) as error:
            self.report(state="failed", failure={"text": f"the Python sampler gave up: {error}"})
        else:
            self.report(state="done", receipt=receipt)

    def obey(self, message: Map) -> None:
        if message["version"] != VERSION:
            sys.exit(f"{self.name}: the job speaks version {message['version']}, not {VERSION}")
        order = message.get("order", {})
        match message.get("type", "welcome"):
            case "welcome":
                self.greeted = True
                self.report()
            case "job" if self.greeted and message["job"]["epoch"] > self.status["epoch"]:
                self.job = message["job"]
                self.report(epoch=self.job["epoch"])
            case "order" if (order["ticket"] > self.status["ticket"]
                             and order["epoch"] <= self.status["epoch"]):
                self.carry_out(order)
            case "rest" if order.get("ticket") == self.status["ticket"]:
                self.status.update(state="idle", receipt=None, failure=None)
            case "refusal":
                sys.exit(f"{self.name}: {message['text']}")
            case "end":
                sys.exit(0)

    def serve(self) -> None:
        while time.monotonic() - self.heard_at < LEASE_S:
            if self.inbox.poll(int(HEARTBEAT_S * 1000)):
                _topic, packed = self.inbox.recv_multipart()
                self.obey(msgpack.unpackb(packed))
                self.heard_at = time.monotonic()
            self.pulse()
        sys.exit(f"{self.name}: the job has fallen silent")


if __name__ == "__main__":
    if "TERAPIPE_SLOT" not in os.environ:
        sys.exit(f"usage: terapipe sort --stage sampler={sys.argv[0]} FILE")
    Stage("sampler", sample).serve()
