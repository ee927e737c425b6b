"""launch/docker/, on a real Docker engine that has its own socket and data, and no network."""

import collections
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

from services import ROOT, joined_parts, machine, run, wait_until, write_lines

BASE = "terapipe-base"
USER = 4321
STAGES = ["splitter", "sampler", "mapper", "broker", "reducer", "validator"]
MANY_TASKS = ["--tune=split=200K", "--tune=bucket=100K", "--tune=task=200K"]

# Its data is in memory, and vanishes with it.
ENGINE = """
mkdir -p /etc/docker && mount -t tmpfs settings /etc/docker
dockerd --host "unix://$PWD/socket" --data-root /run/data & wait
"""


class Docker:
    def __init__(self, home: Path) -> None:
        self.cache = Path(os.environ["DEPLOY_CACHE"])
        self.settings = {"PATH": os.environ["PATH"], "HOME": str(home), "BASE": BASE,
                         "DOCKER_HOST": f"unix://{home}/socket", "DOCKER_BUILDKIT": "0",
                         "COMPOSE_FILE": str(ROOT / "launch/docker/compose.yaml")}

    def __call__(self, *words: object) -> str:
        return run("docker", *words, env=self.settings)

    def compose(self, *words: object) -> str:
        return run("unshare", "--net", self.cache / "compose/bin/docker-compose", *words,
                   env=self.settings, timeout=600)

    def start_stages(self, *options: str) -> None:
        self.compose("up", "--detach", "--wait", "--scale", "job=0", *options)

    def job(self, *words: object) -> str:
        return self.compose("run", "--rm", "--no-deps", "job", *words)

    def containers(self, *services: str) -> list[str]:
        return self.compose("ps", "--all", "--quiet", *services).split()

    def inspect(self, name: str) -> Any:
        return json.loads(self("inspect", name))[0]

    def is_frozen(self, container: str) -> bool:
        return "T" in self("top", container, "-o", "pid,state").split()


@pytest.fixture(scope="module")
def engine() -> Iterator[Path]:
    # Short, because it holds sockets.
    with tempfile.TemporaryDirectory(prefix="engine.") as name:
        home = Path(name)
        with machine(ENGINE, home, "engine"):
            docker = Docker(home)
            wait_until(lambda: subprocess.run(["docker", "info"], env=docker.settings,
                                              capture_output=True).returncode == 0,
                       "the engine answers")
            docker("import", docker.cache / "base.tar", BASE)
            yield home


@pytest.fixture(scope="module")
def image(engine: Path) -> Any:
    docker = Docker(engine)
    docker.compose("build")
    return docker.inspect("terapipe")


@pytest.fixture
def docker(engine: Path, image: Any) -> Iterator[Docker]:
    docker = Docker(engine)
    yield docker
    docker.compose("down", "--volumes", "--remove-orphans")


@pytest.fixture
def data(docker: Docker, tmp_path: Path) -> Path:
    """A user's private directory, mounted as the manual says."""
    directory = tmp_path / "data"
    directory.mkdir(mode=0o700)
    os.chown(directory, USER, USER)
    docker.settings.update(TERAPIPE_DATA=str(directory), TERAPIPE_USER=f"{USER}:{USER}")
    return directory


def events(log: Path, kind: str) -> list[Any]:
    return [event for event in map(json.loads, log.read_text().splitlines())
            if event["kind"] == kind]


def test_the_image_adds_only_the_program_and_is_not_root(docker: Docker, image: Any) -> None:
    assert image["Size"] - docker.inspect(BASE)["Size"] < 3_000_000
    assert not image["Config"].get("ExposedPorts")
    assert docker("run", "--rm", "--entrypoint", "id", "terapipe", "-u") != "0\n"


def test_one_command_generates_sorts_and_validates(docker: Docker) -> None:
    docker("rmi", "terapipe", "--no-prune")
    for _ in range(2):
        output = docker.compose("up", "--exit-code-from", "job",
                                "--scale", "mapper=4", "--scale", "reducer=3")
        assert "records: 1000000" in output and "input: the same records" in output
    assert [len(docker.containers(stage)) for stage in STAGES] == [1, 1, 4, 2, 3, 1]
    for container in map(docker.inspect, docker.containers()):
        assert container["State"]["ExitCode"] == 0
        assert container["HostConfig"]["NetworkMode"] == "none"
        assert not container["HostConfig"]["PortBindings"]


def test_one_command_sorts_the_users_own_directory(docker: Docker, data: Path) -> None:
    docker("rmi", "terapipe", "--no-prune")
    (data / "logs").mkdir()
    expected = write_lines(data / "logs/input", 100_000)
    docker.compose("run", "--rm", "job", "sort", "--output-dir", "sorted", "--parts", 3, "logs")
    assert joined_parts(data / "sorted") == expected
    assert {path.stat().st_uid for path in (data / "sorted").iterdir()} == {USER}
    assert docker.job("sort", "logs").encode() == expected


def test_every_scaled_container_takes_work(docker: Docker, data: Path) -> None:
    expected = write_lines(data / "input", 100_000)
    set_faults(docker, data, "map-start.slow", 4)
    set_faults(docker, data, "reduce-start.slow", 3)
    docker.start_stages("--scale", "mapper=4", "--scale", "reducer=3")
    docker.job("sort", *MANY_TASKS, "--log-json", "log", "-o", "sorted", "input")
    assert (data / "sorted").read_bytes() == expected
    workers = {event["worker"]: event["role"] for event in events(data / "log", "started")}
    counts = collections.Counter(workers.values())
    assert (counts["mapper"], counts["reducer"]) == (4, 3)


def set_faults(docker: Docker, data: Path, fault: str, count: int) -> None:
    """Arms POINT.ACTION `count` times, for stages that have yet to start."""
    override = data.parent / "faults.json"
    if not override.exists():
        service = {"environment": {"TERAPIPE_FAULTS": "/data"}}
        override.write_text(json.dumps({"services": dict.fromkeys(STAGES, service)}))
        docker.settings["COMPOSE_FILE"] += f":{override}"
    for number in range(count):
        (data / fault.replace(".", f".{number}.")).touch()


@pytest.mark.parametrize("stage, held, point", [("mapper", "mapper", "map-finish"),
                                                ("broker", "reducer", "reduce-start"),
                                                ("reducer", "reducer", "reduce-finish")])
def test_docker_kill_changes_no_byte(docker: Docker, data: Path, stage: str, held: str,
                                     point: str) -> None:
    expected = write_lines(data / "input", 100_000)
    set_faults(docker, data, f"{point}.stop", 2)
    docker.start_stages()
    victim, survivor = docker.containers(stage)
    frozen = docker.containers(held)

    # The job is held in mid-task for the kill. With the other broker paused, the victim serves.
    if stage == "broker":
        docker("pause", survivor)
    with ThreadPoolExecutor() as background:
        job = background.submit(docker.job, "sort", *MANY_TASKS, "-o", "sorted", "input")
        wait_until(lambda: job.done() or all(map(docker.is_frozen, frozen)), "the job is held")
        assert not job.done(), job.result()
        docker("kill", victim)
        if stage == "broker":
            docker("unpause", survivor)
        docker("kill", "--signal", "CONT", *(set(frozen) - {victim}))
        job.result()
    assert docker.inspect(victim)["State"]["ExitCode"] == 137
    assert (data / "sorted").read_bytes() == expected


def test_a_job_that_was_killed_does_not_hinder_the_next(docker: Docker, data: Path) -> None:
    expected = write_lines(data / "input", 100_000)
    set_faults(docker, data, "reduce-finish.stop", 2)
    docker.start_stages()
    reducers = docker.containers("reducer")
    job = docker.compose("run", "--detach", "--no-deps", "job",
                         "sort", *MANY_TASKS, "-o", "sorted", "input").strip()
    wait_until(lambda: all(map(docker.is_frozen, reducers)), "the job is held")
    docker("kill", job)
    docker("kill", "--signal", "CONT", *reducers)

    docker.job("sort", "-o", "sorted", "input")
    assert (data / "sorted").read_bytes() == expected
    assert sorted(path.name for path in data.iterdir()) == ["input", "sorted"]


def test_a_stage_that_crashes_is_restarted(docker: Docker, data: Path) -> None:
    expected = write_lines(data / "input", 100_000)
    set_faults(docker, data, "audit-start.kill", 1)
    docker.start_stages()
    assert docker.job("sort", "--lease", 3, "input").encode() == expected
    assert docker.inspect(*docker.containers("validator"))["RestartCount"] == 1


def test_a_stage_that_hangs_is_unhealthy(docker: Docker, data: Path) -> None:
    write_lines(data / "input", 100_000)
    set_faults(docker, data, "map-start.stop", 1)
    docker.start_stages()
    docker.job("sort", "--lease", 3, "-o", "sorted", "input")
    responsive, hung = sorted(docker.containers("mapper"), key=docker.is_frozen)

    def health(container: str) -> Any:
        return docker.inspect(container)["State"]["Health"]["Status"]

    wait_until(lambda: health(hung) == "unhealthy", "the health check fails")
    assert health(responsive) == "healthy"
    docker("kill", hung)
