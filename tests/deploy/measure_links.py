"""Measures how well the shuffle of a terasort on three hosts fills their links."""

import tempfile
from pathlib import Path

from hosts import DISK, NAMES, three_hosts

ROWS = 6_000_000
OWN_DISKS = ("--local-disks", len(NAMES), "--no-sync")


def measure(megabits: int, *options: str) -> str:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name, three_hosts(Path(name)) as hosts:
        hosts.job("teragen", "-Dmapreduce.job.maps=3", ROWS, f"{DISK}/rows", *OWN_DISKS)
        hosts.limit_links(megabits)
        before = hosts.bytes_sent()
        hosts.job("terasort", "-Dmapreduce.job.reduces=6", f"{DISK}/rows", f"{DISK}/sorted",
                  *OWN_DISKS, *options)
        sent = hosts.bytes_sent() - before
        began = hosts.events("phase", phase="reduce")[0]["time_us"]
        seconds = (hosts.events("done", task_kind="reduce")[-1]["time_us"] - began) / 1e6

    # Only the records that had to move count: no headers, samples or repeats.
    useful = 100 * ROWS * (len(NAMES) - 1) / len(NAMES)
    capacity = len(NAMES) * megabits * 1e6 / 8 * seconds
    return (f"| {megabits} Mbit/s | {' '.join(options) or 'encrypted'} | {seconds:.2f} s |"
            f" {useful / capacity:.0%} | {sent / (100 * ROWS):.2f} |")


if __name__ == "__main__":
    print("| links | data links | reduce phase | links filled | bytes sent for each input byte |")
    print("| ---: | --- | ---: | ---: | ---: |")
    print(measure(200))
    print(measure(1000))
    print(measure(1000, "--trusted-network"))
