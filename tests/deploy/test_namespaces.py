"""Jobs on three hosts with a network between them."""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from hosts import DISK, NAMES, Hosts, finish, three_hosts
from services import PROGRAM, joined_parts, run, wait_until, write_lines

ROWS = 600_000
OWN_DISKS = ("--local-disks", 3)
SORT = ("terasort", "-Dmapreduce.job.reduces=6", f"{DISK}/rows", f"{DISK}/sorted", *OWN_DISKS)


@pytest.fixture
def hosts(tmp_path: Path) -> Iterator[Hosts]:
    with three_hosts(tmp_path) as started:
        yield started


@pytest.fixture
def expected(hosts: Hosts, tmp_path: Path) -> list[bytes]:
    """Spreads rows over the hosts' disks, and gives the parts that one machine sorts them into."""
    hosts.job("teragen", "-Dmapreduce.job.maps=3", ROWS, f"{DISK}/rows", *OWN_DISKS)
    run(PROGRAM, "teragen", "-Dmapreduce.job.maps=3", ROWS, tmp_path / "rows")
    run(PROGRAM, *SORT[:2], tmp_path / "rows", tmp_path / "sorted")
    return contents(sorted((tmp_path / "sorted").glob("part-*")))


def contents(paths: list[Path]) -> list[bytes]:
    return [path.read_bytes() for path in paths]


def start_until_reducing(hosts: Hosts, *arguments: object) -> "subprocess.Popen[bytes]":
    hosts.limit_links(40)
    job = hosts.start(*arguments, "--lease", 3, "--tune", "task=256K")
    wait_until(lambda: hosts.events("done", task_kind="reduce", host="two"), "reducing begins")
    return job


def test_with_no_shared_storage_each_record_crosses_at_most_once(
        hosts: Hosts, expected: list[bytes], tmp_path: Path) -> None:
    assert [len(hosts.parts("rows", (name,))) for name in NAMES] == [1, 1, 1]
    before = hosts.bytes_sent()
    statistics = hosts.job(*SORT)
    assert hosts.bytes_sent() - before < 100 * ROWS
    assert re.search(r"local reads .*100", statistics)
    assert contents(hosts.parts("sorted")) == expected
    assert [len(hosts.parts("sorted", (name,))) for name in NAMES] == [2, 2, 2]

    hosts.job("teravalidate", f"{DISK}/sorted", tmp_path / "far", *OWN_DISKS)
    run(PROGRAM, "teravalidate", tmp_path / "sorted", tmp_path / "near")
    assert joined_parts(tmp_path / "far") == joined_parts(tmp_path / "near") != b""


@pytest.mark.parametrize("mishap", ["killed", "cut", "cut briefly", "cut and mended"])
def test_a_job_on_shared_storage_survives(hosts: Hosts, tmp_path: Path, mishap: str) -> None:
    in_order = write_lines(tmp_path / "in", 1_000_000)
    job = start_until_reducing(hosts, "sort", "in", "--output-dir", "out", "--parts", 6)
    if mishap == "killed":
        hosts.kill("two")
    else:
        hosts.set_link("two", "down")
    if mishap == "cut briefly":
        time.sleep(0.5)
        hosts.set_link("two", "up")
    if mishap == "cut and mended":
        wait_until(lambda: hosts.events("reopened"), "the host is given up")
        hosts.set_link("two", "up")

    finish(job, 0)
    assert joined_parts(tmp_path / "out") == in_order
    redone = {event["task"] for event in hosts.events("reopened")}
    assert redone <= {event["task"] for event in hosts.events("done", host="two")}
    assert redone or mishap == "cut briefly"


def test_a_lost_host_whose_input_has_a_copy_is_survived(
        hosts: Hosts, expected: list[bytes], tmp_path: Path) -> None:
    for part in hosts.parts("rows", ("two",)):
        shutil.copy2(part, tmp_path / "three/rows")
    job = start_until_reducing(hosts, *SORT)
    hosts.kill("two")
    finish(job, 0)
    assert contents(hosts.parts("sorted")) == expected


def test_a_lost_host_that_held_the_only_copy_fails_the_job(
        hosts: Hosts, expected: list[bytes]) -> None:
    job = start_until_reducing(hosts, *SORT)
    hosts.kill("two")
    assert re.search(rf"the only copy of {DISK}/rows/part-m-\d+ was on", finish(job, 2))
    assert hosts.parts("sorted") == []


def test_a_part_that_loses_bytes_on_its_host_is_not_published(
        hosts: Hosts, expected: list[bytes], tmp_path: Path) -> None:
    job = start_until_reducing(hosts, *SORT)
    for part in (tmp_path / "two").glob(".terapipe-*/part-*"):
        part.unlink()
    assert "part-r-" in finish(job, 2)
    assert hosts.parts("sorted", ("two",)) == []


def test_different_files_of_one_name_are_refused(hosts: Hosts, tmp_path: Path) -> None:
    for name in NAMES:
        (tmp_path / name / "log").write_text(f"{name}\n")
    job = hosts.start("sort", f"{DISK}/log", "-o", "out", *OWN_DISKS)
    assert f"{DISK}/log differs between" in finish(job, 2)
