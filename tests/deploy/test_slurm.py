"""launch/slurm/, on real Slurm. Each node has its own network, processes and /var/tmp."""

import contextlib
import json
import os
import pwd
import shutil
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from services import PROGRAM, ROOT, joined_parts, machine, run, wait_until, write_lines

USER = pwd.getpwnam("daemon").pw_uid
NODES = {"node1": "192.0.2.1", "node2": "192.0.2.2"}
MANY_TASKS = ["--tune=split=200K", "--tune=bucket=100K", "--tune=task=200K"]

SETTINGS = """
ClusterName=test
SlurmctldHost=node1
SlurmUser=root
StateSaveLocation=/run/slurmctld
SlurmctldPidFile=/run/slurmctld.pid
SlurmdSpoolDir=/run/slurmd
SlurmdPidFile=/run/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdTimeout=10
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=node[1-2] CPUs=2 RealMemory=1000
PartitionName=all Nodes=ALL Default=YES
"""

NODE = """
export SLURM_CONF=$PWD/slurm.conf
mount --bind hosts /etc/hosts
mount --bind "$(hostname)" /var/tmp
until ip -o link show dev cable up | grep -q LOWER_UP; do sleep 0.1; done
mkdir /run/munge /run/slurmd /run/slurmctld
munged --force --key-file munge.key --log-file /run/munge/log --seed-file /run/munge/seed
[[ $(hostname) != node1 ]] || slurmctld -D &
slurmd -D -N "$(hostname)" &
wait
"""


class Cluster:
    """Two nodes joined by one cable. They share `home`, and HOME/NODE is a node's own disk."""

    def __init__(self, home: Path, stack: contextlib.ExitStack) -> None:
        self.home = home
        self.work = home / "work"
        self.lay_out()
        self.pids = {node: stack.enter_context(machine(NODE, home, node)) for node in NODES}
        run("ip", "link", "add", "cable", "netns", self.pids["node1"], "type", "veth",
            "peer", "cable", "netns", self.pids["node2"])
        for node, address in NODES.items():
            # Held open, or a node's death would take both ends of the cable with it.
            stack.enter_context(open(f"/proc/{self.pids[node]}/ns/net"))
            self.ip(node, "address", "add", f"{address}/24", "dev", "cable")
            self.ip(node, "link", "set", "cable", "up")
        wait_until(lambda: "Running as primary" in (home / "node1.log").read_text(), "Slurm runs")
        wait_until(lambda: self.as_user("sinfo", "-ho", "%D %t") == "2 idle\n", "nodes are idle")

    def lay_out(self) -> None:
        self.home.chmod(0o755)
        (self.home / "slurm.conf").write_text(SETTINGS)
        (self.home / "hosts").write_text("127.0.0.1 localhost\n" + "".join(
            f"{address} {node}\n" for node, address in NODES.items()))
        (self.home / "munge.key").write_bytes(os.urandom(128))
        (self.home / "munge.key").chmod(0o600)
        shutil.copy(PROGRAM, self.home / "terapipe")
        shutil.copy(ROOT / "launch/slurm/terapipe.sbatch", self.home)
        for name in ["work", *NODES]:
            (self.home / name).mkdir()
            os.chown(self.home / name, USER, USER)

    def ip(self, node: str, *words: str) -> None:
        run("nsenter", "--net", "--target", self.pids[node], "ip", *words)

    def as_user(self, *words: object) -> str:
        return run("nsenter", "--all", "--target", self.pids["node1"], "--setuid", USER,
                   "--setgid", USER, "env", "--chdir", self.work, *words,
                   env={"PATH": f"{self.home}:/usr/bin", "SLURM_CONF": f"{self.home}/slurm.conf",
                        "TERAPIPE_FAULTS": str(self.work)})

    def submit(self, *words: object) -> str:
        return self.as_user("sbatch", "--parsable", "--nodes", 2, self.home / "terapipe.sbatch",
                            *words).strip()

    def finish(self, job: str) -> tuple[int, str]:
        """Waits for a job, and returns its exit status and its output."""
        wait_until(lambda: not self.as_user("squeue", "-h"), "the job ends")
        status = self.as_user("scontrol", "show", "job", job).partition(" ExitCode=")[2]
        return int(status.partition(":")[0]), (self.work / f"slurm-{job}.out").read_text()

    def expect(self, wanted: int, job: str) -> str:
        status, output = self.finish(job)
        assert status == wanted, output
        return output

    def __call__(self, *words: object) -> None:
        self.expect(0, self.submit(*words))

    def arm(self, fault: str, count: int) -> None:
        for number in range(count):
            (self.work / fault.replace(".", f".{number}.")).touch()

    def scratch(self, node: str) -> list[Path]:
        return list((self.home / node).glob("terapipe*"))

    def stages(self, node: str) -> list[int]:
        namespace = os.readlink(f"/proc/{self.pids[node]}/ns/pid").strip("pid:[]")
        return [int(pid) for pid, inside, name in
                (line.split(None, 2) for line in run("ps", "-eo", "pid,pidns,comm").splitlines())
                if inside == namespace and name.startswith("tp-")]

    def assert_tidy(self) -> None:
        for node in NODES:
            assert (self.scratch(node), self.stages(node)) == ([], [])


@pytest.fixture
def cluster() -> Iterator[Cluster]:
    # Not under pytest's directory, which only root may enter.
    with tempfile.TemporaryDirectory(dir="/tmp") as home, contextlib.ExitStack() as stack:
        yield Cluster(Path(home), stack)


def test_a_sort_uses_both_nodes_and_their_own_scratch(cluster: Cluster) -> None:
    expected = write_lines(cluster.work / "an input", 100_000)
    cluster.arm("map-start.slow", 4)
    job = cluster.submit("sort", *MANY_TASKS, "--log-json", "log", "--output-dir", "sorted",
                         "--parts", 4, "an input")
    wait_until(lambda: all(any(cluster.home.glob(f"{node}/terapipe*/terapipe*")) for node in NODES),
               "both nodes have scratch")
    cluster.expect(0, job)
    assert joined_parts(cluster.work / "sorted") == expected

    events = list(map(json.loads, (cluster.work / "log").read_text().splitlines()))
    for kind, task in [("started", "map"), ("done", "reduce")]:
        assert {event["host"] for event in events
                if (event["kind"], event.get("task_kind")) == (kind, task)} == set(NODES)
    cluster.assert_tidy()


def test_the_tera_commands_need_no_shared_storage(cluster: Cluster) -> None:
    cluster("teragen", "--local-disks", 2, "-Dmapreduce.job.maps=4", "200k", "/var/tmp/rows")
    cluster("terasort", "--local-disks", 2, "-Dmapreduce.job.reduces=4", "/var/tmp/rows",
            "/var/tmp/sorted")
    cluster("teravalidate", "--local-disks", 2, "/var/tmp/sorted", "/var/tmp/report")

    def records(name: str) -> list[bytes]:
        parts = sorted(cluster.home.glob(f"node?/{name}/part-*"), key=lambda part: part.name)
        assert {part.parents[1].name for part in parts} == set(NODES)
        data = b"".join(part.read_bytes() for part in parts)
        return [data[start:start + 100] for start in range(0, len(data), 100)]

    assert len(records("rows")) == 200_000
    assert records("sorted") == sorted(records("rows"))
    cluster.assert_tidy()


def test_slurm_gets_the_exit_status_of_the_job(cluster: Cluster) -> None:
    (cluster.work / "input").write_text("b\na\n")
    assert "out of place" in cluster.expect(1, cluster.submit("validate", "input"))
    assert "absent" in cluster.expect(2, cluster.submit("sort", "absent"))
    cluster.assert_tidy()


def test_scancel_leaves_nothing_behind(cluster: Cluster) -> None:
    os.mkfifo(cluster.work / "endless")
    with open(cluster.work / "endless", "r+b", buffering=0):
        job = cluster.submit("sort", "-o", "sorted", "endless")
        wait_until(lambda: all(map(cluster.stages, NODES)), "the stages run")
        cluster.as_user("scancel", job)
        cluster.finish(job)
    cluster.assert_tidy()
    assert {path.name for path in cluster.work.iterdir()} == {"endless", f"slurm-{job}.out"}


def test_losing_a_node_changes_no_byte(cluster: Cluster) -> None:
    expected = write_lines(cluster.work / "input", 100_000)
    cluster.arm("map-start.slow", 4)
    cluster.arm("reduce-start.slow", 4)
    job = cluster.submit("sort", *MANY_TASKS, "--lease", 5, "--output-dir", "sorted",
                         "--parts", 4, "input")
    wait_until(lambda: len(list(cluster.work.glob("reduce-start.*"))) < 4, "reducing begins")
    assert cluster.stages("node2")
    cluster.ip("node2", "address", "flush", "dev", "cable")
    os.kill(cluster.pids["node2"], signal.SIGKILL)
    cluster.expect(0, job)
    assert joined_parts(cluster.work / "sorted") == expected
