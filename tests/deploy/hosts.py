"""Three hosts made of namespaces, on a switch that also runs the jobs.

Each host has a disk of its own at DISK, and runs `terapipe stage all`.
"""

import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from services import PROGRAM, machine, run, wait_until

NAMES = ("one", "two", "three")
DISK = "/run/disk"
NETWORK = "10.77.0"
ENDPOINT = f"tcp://{NETWORK}.1:7100"


class Hosts:
    def __init__(self, directory: Path, switch: int) -> None:
        self.directory = directory
        self.switch = switch
        self.pids: dict[str, int] = {}
        self.log = directory / "events.json"

    def on_switch(self, *words: object) -> str:
        return run("nsenter", "--target", self.switch, "--net", *words)

    def start(self, *arguments: object, **options: Any) -> "subprocess.Popen[bytes]":
        words = ["nsenter", "--target", self.switch, "--net", "--uts", PROGRAM, *arguments,
                 "--listen", ENDPOINT, "--key-file", "key", "--log-json", self.log]
        self.log.unlink(missing_ok=True)
        return subprocess.Popen(list(map(str, words)), cwd=self.directory, stdin=subprocess.DEVNULL,
                                stderr=subprocess.PIPE, **options)

    def job(self, *arguments: object) -> str:
        """What a job that must succeed says on stderr."""
        return finish(self.start(*arguments), 0)

    def events(self, kind: str, **wanted: object) -> list[dict[str, Any]]:
        whole_lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [event for event in map(json.loads, whole_lines)
                if event["kind"] == kind and wanted.items() <= event.items()]

    def parts(self, name: str, hosts: tuple[str, ...] = NAMES) -> list[Path]:
        """The part files that are spread over the hosts' own disks, in order."""
        found = [part for host in hosts for part in (self.directory / host / name).glob("part-*")]
        return sorted(found, key=lambda part: part.name)

    def limit_links(self, megabits: int) -> None:
        limit = f"root tbf rate {megabits}mbit burst 128kb latency 50ms".split()
        for name, pid in self.pids.items():
            self.on_switch("tc", "qdisc", "add", "dev", f"to-{name}", *limit)
            run("nsenter", "--target", pid, "--net", "tc", "qdisc", "add", "dev", "eth0", *limit)

    def set_link(self, name: str, state: str) -> None:
        self.on_switch("ip", "link", "set", f"to-{name}", state)

    def bytes_sent(self) -> int:
        """By all hosts so far, headers included."""
        links = json.loads(self.on_switch("ip", "-json", "-stats", "link"))
        return sum(link["stats64"]["rx"]["bytes"] for link in links
                   if link["ifname"].startswith("to-"))

    def kill(self, name: str) -> None:
        os.kill(self.pids[name], signal.SIGKILL)


def finish(job: "subprocess.Popen[bytes]", status: int) -> str:
    try:
        messages = job.communicate(timeout=120)[1].decode()
    finally:
        job.kill()
    assert job.returncode == status, messages
    return messages


@contextlib.contextmanager
def three_hosts(directory: Path) -> Iterator[Hosts]:
    run(PROGRAM, "keygen", directory / "key")
    with contextlib.ExitStack() as stack:
        switch = stack.enter_context(machine("sleep infinity", directory, "switch"))
        hosts = Hosts(directory, switch)
        hosts.on_switch("sh", "-ec", "ip link add switch up type bridge;"
                                     f"ip address add {NETWORK}.1/24 dev switch")
        for number, name in enumerate(NAMES, 2):
            (directory / name / "scratch").mkdir(parents=True)
            script = f"""
                mkdir {DISK}; mount --bind {name} {DISK}
                until ip address add {NETWORK}.{number}/24 dev eth0 2>/dev/null; do sleep 0.05; done
                ip link set dev eth0 up; touch {name}.up
                exec {PROGRAM} stage all --join {ENDPOINT} --key-file key -T {DISK}/scratch \
                    --parallel 2"""
            hosts.pids[name] = stack.enter_context(machine(script, directory, name))
            hosts.on_switch("ip", "link", "add", f"to-{name}", "up", "master", "switch", "type",
                            "veth", "peer", "name", "eth0", "netns", hosts.pids[name])
            wait_until((directory / f"{name}.up").exists, f"{name} is on the network")
        # Only a job can tell that the stages have found their way to the switch.
        hosts.job("teragen", 0, f"{DISK}/nothing", "--local-disks", len(NAMES))
        yield hosts
