"""Jobs whose stages are started elsewhere, over TCP on loopback.

Each host has a scratch directory of its own, so blocks truly travel as bytes.
"""

import contextlib
import gzip
import json
import os
import random
import re
import signal
import socket
import threading
import time

import msgpack
import pytest
import zmq
import zmq.auth
from harness import PATIENCE_S, gnu_sort, lines, tune

SMALL = tune(split="32K", bucket="32K", run="64K", task="32K", credit="8K")
STAGES = ["splitter", "sampler", "mapper", "broker", "reducer", "validator"]
SILENCE_S = 0.3


def free_ports():
    """The first of two ports in a row, below those that the kernel hands out by itself."""
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        with socket.socket() as first, socket.socket() as second:
            try:
                first.bind(("127.0.0.1", port))
                second.bind(("127.0.0.1", port + 1))
                return port
            except OSError:
                continue


def await_condition(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Cluster:
    def __init__(self, tp, root):
        self.tp = tp
        self.root = root
        self.port = free_ports()
        self.endpoint = f"tcp://127.0.0.1:{self.port}"
        self.key = root / "key"
        self.log = root / "events.json"
        tp("keygen", self.key)
        self.options = ["--listen", self.endpoint, "--key-file", self.key, "--log-json", self.log,
                        *SMALL]

    def start(self, stage, host, faults=None):
        (self.root / host).mkdir(exist_ok=True)
        return self.tp.start("stage", stage, "--join", self.endpoint, "--key-file", self.key,
                             "--host", host, "-T", self.root / host,
                             *(["--parallel", 1] if stage == "all" else []),
                             env={"TERAPIPE_FAULTS": faults} if faults else None)

    def trap(self, point):
        """A fault directory that stops the first process to reach the point."""
        faults = self.root / "faults"
        faults.mkdir()
        (faults / f"{point}.1.stop").touch()
        return faults

    def events(self, kind, **wanted):
        whole_lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [event for event in map(json.loads, whole_lines)
                if event["kind"] == kind and wanted.items() <= event.items()]

    def await_clean_scratch(self, *hosts):
        await_condition(lambda: not any(any((self.root / host).iterdir()) for host in hosts))


@pytest.fixture
def cluster(tp, tmp_path_factory):
    return Cluster(tp, tmp_path_factory.mktemp("cluster"))


@pytest.fixture
def data(tp):
    generator = random.Random(6)
    content = lines(b"%d %x" % (generator.randrange(3000), generator.getrandbits(64))
                    for _ in range(20000))
    tp.write("in", content)
    return content


def test_standing_stages_run_every_kind_of_job_in_turn(tp, cluster, data):
    """Mappers, the broker and reducers are all on different hosts."""
    for stage in STAGES:
        cluster.start(stage, {"mapper": "a", "broker": "b"}.get(stage, "c"))
    tp.write("in.gz", gzip.compress(data))
    tp.write("sorted", gnu_sort("in", cwd=tp.directory))

    for job in (["sort", "in"], ["sort", "-u", "-k1,1n", "--compress-scratch", "in.gz"],
                ["count", "--by", "words", "--top", "5", "-"], ["sort", "-m", "sorted", "sorted"],
                ["validate", "--input", "in", "sorted"]):
        assert tp(*job, *cluster.options, input=data) == tp(*job, input=data)
    for name, options in ("near", []), ("far", cluster.options):
        tp("sort", "in", "--output-dir", f"{name}/parts", "--parts", 3, *options)
        tp("teragen", "--no-stats", *options, 5000, f"{name}/rows")
        tp("terasort", "--no-stats", "-Dmapreduce.job.reduces=3", *options, f"{name}/rows",
           f"{name}/sorted")
        tp("teravalidate", "--no-stats", *options, f"{name}/sorted", f"{name}/report")
    for name in "parts", "rows", "sorted", "report":
        assert tp.parts(f"far/{name}") == tp.parts(f"near/{name}") != []
    cluster.await_clean_scratch("a", "b", "c")


def test_trusted_network_gives_the_same_bytes(tp, cluster, data):
    for stage in STAGES:
        cluster.start(stage, "a" if stage == "broker" else "b")
    for options in ["--trusted-network"], [], ["--trusted-network"]:
        assert tp("sort", "in", *options, *cluster.options) == gnu_sort(input=data)


def test_a_job_names_the_stage_it_lacks_and_goes_on_when_it_joins(tp, cluster, data):
    job = tp.start("sort", "in", *cluster.options)
    for stage in set(STAGES) - {"reducer"}:
        cluster.start(stage, "a")
    for line in job.stderr:
        if b"for a reducer to join" in line:
            break
    cluster.start("reducer", "b")
    result = tp.finish(job)
    assert (result.returncode, result.stdout) == (0, gnu_sort(input=data))


def test_a_job_gives_up_after_the_stated_time(tp, cluster, data):
    message = tp.refuses("sort", "in", "-o", "out", "--wait", 1, *cluster.options)
    assert "gave up after waiting 1 s for a splitter" in message


def test_a_lost_host_has_only_its_own_work_redone(tp, cluster, data):
    faults = cluster.trap("reduce-start")
    doomed = [cluster.start("mapper", "doomed"), cluster.start("broker", "doomed")]
    for stage in "splitter", "sampler", "broker", "reducer", "validator":
        cluster.start(stage, "sound", faults)
    job = tp.start("sort", "in", "-o", "out", "--lease", 2, *cluster.options)
    await_condition(lambda: not any(faults.iterdir()))

    for process in doomed:
        process.kill()
    cluster.start("mapper", "sound")
    cluster.start("reducer", "sound")
    assert tp.finish(job).returncode == 0
    assert tp.read("out") == gnu_sort(input=data)
    redone = {event["task"] for event in cluster.events("reopened")}
    assert redone and redone <= {event["task"] for event in cluster.events("done", host="doomed")}


@pytest.mark.parametrize("point", ["unpack-finish", "sample-start", "map-finish", "reduce-start"])
def test_a_compressed_file_is_unpacked_again_when_its_spool_is_lost(tp, cluster, data, point):
    tp.write("in.gz", gzip.compress(data))
    faults = cluster.trap(point)
    doomed = cluster.start("broker", "doomed")
    frozen = [cluster.start(stage, "sound", faults) for stage in STAGES if stage != "broker"]
    job = tp.start("sort", "in.gz", "-o", "out", "--lease", 1, *cluster.options)
    await_condition(lambda: not any(faults.iterdir()))

    cluster.start("broker", "heir")
    await_condition(lambda: cluster.events("joined", host="heir"))
    doomed.kill()
    await_condition(lambda: cluster.events("lost", host="doomed"))
    for process in frozen:
        process.send_signal(signal.SIGCONT)
    assert tp.finish(job).returncode == 0
    assert tp.read("out") == gnu_sort(input=data)
    assert len(cluster.events("started", task_kind="unpack")) > 1


def test_a_lost_spool_that_has_served_is_not_unpacked_again(tp, cluster, data):
    tp.write("in.gz", gzip.compress(data))
    doomed = [cluster.start(stage, "doomed") for stage in ("splitter", "broker")]
    job = tp.start("sort", "in.gz", "-o", "out", "--lease", 1, *cluster.options)
    await_condition(lambda: cluster.events("done", task_kind="unpack"))
    cluster.start("broker", "sound")
    await_condition(lambda: cluster.events("joined", host="sound"))
    for stage in "sampler", "mapper":
        cluster.start(stage, "sound")
    await_condition(lambda: cluster.events("phase", phase="reduce"))

    for process in doomed:
        process.kill()
    await_condition(lambda: len(cluster.events("lost")) == len(doomed))
    for stage in "reducer", "validator":
        cluster.start(stage, "sound")
    assert tp.finish(job).returncode == 0
    assert tp.read("out") == gnu_sort(input=data)


def test_a_host_that_held_the_only_copy_of_a_pipe_fails_the_job(tp, cluster, data):
    faults = cluster.trap("map-start")
    doomed = cluster.start("broker", "doomed")
    for stage in "splitter", "sampler", "mapper", "reducer", "validator":
        cluster.start(stage, "sound", faults)
    with open(tp.directory / "in") as source:
        job = tp.start("sort", "-o", "out", "--lease", 1, *cluster.options, stdin=source)
    await_condition(lambda: not any(faults.iterdir()))

    doomed.kill()
    cluster.start("all", "sound")
    result = tp.finish(job)
    assert result.returncode == 2 and b"the only copy of - is gone" in result.stderr
    assert not (tp.directory / "out").exists()


def test_an_unpacking_that_has_nowhere_to_go_fails_the_job(tp, cluster, data):
    tp.write("in.gz", gzip.compress(data))
    faults = cluster.trap("unpack-start")
    doomed = cluster.start("broker", "doomed")
    splitter = cluster.start("splitter", "sound", faults)
    job = tp.start("sort", "in.gz", "-", "--lease", 1, *cluster.options)
    await_condition(lambda: not any(faults.iterdir()) and cluster.events("started", role="porter"))

    cluster.start("broker", "sound")
    doomed.kill()
    await_condition(lambda: cluster.events("lost", host="doomed"))
    splitter.send_signal(signal.SIGCONT)
    assert job.wait(PATIENCE_S) == 2
    assert re.search(rb"in.gz failed 4 times.*doomed is lost", tp.finish(job).stderr)


def test_stages_outlive_a_killed_job_and_clear_its_scratch(tp, cluster, data):
    cluster.start("all", "a")
    killed = tp.start("sort", *cluster.options)
    killed.stdin.write(data)
    killed.stdin.flush()
    await_condition(lambda: any((cluster.root / "a").glob("*/spool-*")))
    os.kill(killed.pid, signal.SIGKILL)
    killed.wait()

    assert tp("sort", "in", *cluster.options) == gnu_sort(input=data)
    cluster.await_clean_scratch("a")


def test_tcp_needs_a_key_on_both_sides(tp, cluster, data):
    assert "terapipe keygen" in tp.refuses("sort", "in", "--listen", cluster.endpoint)
    assert "terapipe keygen" in tp.refuses("stage", "all", "--join", cluster.endpoint)
    assert "not a key file" in tp.refuses("stage", "mapper", "--join", cluster.endpoint,
                                          "--key-file", "in")
    assert cluster.key.stat().st_mode & 0o777 == 0o600


def test_a_stage_with_the_wrong_key_says_so_and_ends(tp, cluster, data):
    job = tp.start("sort", "in", *cluster.options)
    tp("keygen", "other")
    message = tp.refuses("stage", "splitter", "--join", cluster.endpoint, "--key-file", "other")
    assert "does not accept this key" in message
    job.terminate()
    tp.finish(job)
    assert cluster.events("joined", role="splitter") == []


def greeting(push, subscribe, name, awaited=None, version=1, public=None, secret=None, server=None,
             password=None):
    """Reports to a hub as a sampler would, and returns the types of the messages that come back."""
    with zmq.Context() as context:
        out, inbox = context.socket(zmq.PUSH), context.socket(zmq.SUB)
        for end, endpoint in (out, push), (inbox, subscribe):
            end.linger = 0
            if server:
                end.curve_publickey, end.curve_secretkey = public, secret
                end.curve_serverkey = server
            if password:
                end.plain_username, end.plain_password = b"terapipe", password
            end.connect(endpoint)
        inbox.subscribe(name)
        status = msgpack.packb({"version": version, "type": "status", "sender": name,
                                "status": {"role": "sampler", "host": name}})
        heard = set()
        deadline = time.monotonic() + (PATIENCE_S if awaited else SILENCE_S)
        while awaited not in heard and time.monotonic() < deadline:
            with contextlib.suppress(zmq.Again):  # a socket that was refused takes nothing more
                out.send(status, zmq.NOBLOCK)
            if inbox.poll(50):
                heard.add(msgpack.unpackb(inbox.recv_multipart()[1]).get("type", "welcome"))
        out.close(), inbox.close()
        return heard


def listening_ports(pid):
    inodes = {os.readlink(f"/proc/{pid}/fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd")
              if os.path.exists(f"/proc/{pid}/fd/{fd}")}
    with open("/proc/net/tcp") as table:
        rows = [row.split() for row in table]
    return [int(row[1].split(":")[1], 16) for row in rows[1:]
            if row[3] == "0A" and f"socket:[{row[9]}]" in inodes]


def test_only_holders_of_the_key_are_heard_or_told_anything(tp, cluster):
    broker = cluster.start("broker", "a")
    job = tp.start("sort", *cluster.options)
    await_condition(lambda: len(listening_ports(broker.pid)) == 2)
    first, second = listening_ports(broker.pid)
    hubs = [(cluster.port, cluster.port + 1), (first, second), (second, first)]

    public, secret = zmq.auth.load_certificate(cluster.key)
    other_public, other_secret = zmq.curve_keypair()
    visitors = {"keyless": {},
                "outsider": {"public": other_public, "secret": other_secret, "server": public}}
    for name, keys in visitors.items():
        for ports in hubs:
            assert not greeting(*(f"tcp://127.0.0.1:{port}" for port in ports), name, **keys)
    keys = {"public": public, "secret": secret, "server": public}
    coordinator = [f"tcp://127.0.0.1:{port}" for port in hubs[0]]
    assert "job" in greeting(*coordinator, "holder", "job", **keys)
    assert "refusal" in greeting(*coordinator, "newer", "refusal", version=99, **keys)

    job.terminate()
    assert re.search(rb"turning away .* protocol version 99", tp.finish(job).stderr)
    assert {event["host"] for event in cluster.events("joined", role="sampler")} == {"holder"}


def test_on_a_trusted_network_only_brokers_take_a_password(tp, cluster):
    broker = cluster.start("broker", "a")
    job = tp.start("sort", "--trusted-network", *cluster.options)
    await_condition(lambda: len(listening_ports(broker.pid)) == 2)
    ends = [f"tcp://127.0.0.1:{port}" for port in listening_ports(broker.pid)]
    coordinator = [f"tcp://127.0.0.1:{cluster.port + i}" for i in (0, 1)]
    public, _ = zmq.auth.load_certificate(cluster.key)

    def welcomed(**keys):
        return greeting(*ends, "visitor", **keys) or greeting(*ends[::-1], "visitor", **keys)

    assert not welcomed()
    assert not welcomed(password=zmq.curve_keypair()[0])
    await_condition(lambda: welcomed(password=public))
    assert not greeting(*coordinator, "visitor", password=public)
    job.terminate()
    tp.finish(job)


def test_a_stage_refuses_a_coordinator_of_another_version(tp):
    done = threading.Event()
    with zmq.Context() as context, context.socket(zmq.PUB) as hub:
        hub.linger = 0
        hub.bind(f"ipc://{tp.directory}/hub.pub")

        def beat():
            while not done.wait(0.05):
                hub.send_multipart([b"stages.", msgpack.packb({"version": 99, "type": "new"})])

        beating = threading.Thread(target=beat)
        beating.start()
        try:
            message = tp.refuses("stage", "mapper", "--join", f"ipc://{tp.directory}/hub")
        finally:
            done.set()
            beating.join()
    assert "speaks protocol version 99" in message
