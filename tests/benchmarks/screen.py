"""The screen, on a real pseudo-terminal."""

import os
import re
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks.engine import RATES, grid_file
from tests.benchmarks.report import report
from tests.terminal import Pty

ENDLESS = ["--episodes", "1e11", *(word for name, value in RATES.items() for word in (f"--{name}", str(value)))]
FULL_SPEED = "+" * 6 + " "


def seconds_until(pty, keys, marker):
    """Looks at the raw bytes, so that emulating the terminal does not count."""
    while pty.listen(0.001):
        pass
    start, began = len(pty.received), time.perf_counter()
    pty.send(keys)
    while not re.search(marker, pty.received[start:]):
        assert time.perf_counter() < began + 30, pty.text
        pty.read(0.05)
    return time.perf_counter() - began


def key_delay(pty, keys="~|", presses=100):
    """The 95th percentile, in ms. With --show-keys, each key is echoed in the frame that answers it."""
    delays = []
    for press in range(presses):
        key = keys[press % len(keys)]
        delays.append(seconds_until(pty, key, rb"\x1b\[1;\d+H[^H]*48;5;220m ?" + re.escape(key.encode())))
        pty.listen(0.03 + press % 7 * 0.01)
    return np.percentile(delays, 95) * 1000


def steps_a_second(pty, seconds=4):
    def steps():
        return int(pty.expect(r"step ([\d,]+)")[1].replace(",", ""))

    pty.send(FULL_SPEED)
    pty.listen(seconds)
    pty.send(" ")
    pty.expect("paused")
    return steps() / seconds


def cpu_seconds(pty):
    return sum(
        map(int, Path(f"/proc/{pty.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13])
    ) / os.sysconf("SC_CLK_TCK")


def megabytes(pty, field="VmHWM"):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pty.process.pid}/status").read_text())[1]) / 1024


def first_frame(*words, **options):
    began = time.perf_counter()
    pty = Pty(*words, **options)
    while b"quit" not in pty.received:
        pty.read(0.05)
    return pty, time.perf_counter() - began


def starting():
    times = []
    for _ in range(3):
        pty, seconds = first_frame()
        with pty:
            times.append(seconds)
    report("First frame", min(times), "s", at_most=1)
    with tempfile.TemporaryDirectory() as cache, first_frame("taxi", "--show-keys", NUMBA_CACHE_DIR=cache)[0] as pty:
        began = time.perf_counter()
        delay = key_delay(pty, presses=25)
        pty.expect("Press space")
        report("The first compile, from the first frame", time.perf_counter() - began, "s", at_most=5)
        report("  key to screen meanwhile, 95th percentile", delay, "ms")


def training(numpy):
    for size in ((80, 24), (200, 60)):
        with Pty("taxi", "--show-keys", *ENDLESS, size=size) as pty:
            pty.expect("Press space")
            speed = steps_a_second(pty)
            report(f"Taxi at full speed on a {size[0]}x{size[1]} screen", speed / 1e6, "M/s")
            report("  against the numpy loop", speed / numpy, "times", at_least=250)
            pty.send(" ")
            report("  key to screen, 95th percentile", key_delay(pty, "vc"), "ms", at_most=25)
            pty.send(" ")
            report("  stepping back and forth, 95th percentile", key_delay(pty, ",.", 40), "ms", at_most=50)


def link(pty):
    """Each speed in turn, with numbers in every cell."""
    pty.expect("Press space")
    pty.send("v ")
    peaks, frames = [], []
    for _ in range(6):
        pty.listen(0.5)
        start = len(pty.received)
        peaks += [pty.listen(1) for _ in range(3)]
        frames.append(len(re.findall(rb"\x1b\[1;\d+H(?!.{0,60}\x1b\[1;\d+H)", pty.received[start:])) / 3)
        pty.send("+")
    report("  most written in one second, at any speed", max(peaks) / 1000, "KB", at_most=32)
    report("  fewest counter updates a second", min(frames), "", at_least=8)
    report("  key to screen at full speed, 95th percentile", key_delay(pty, presses=60), "ms", at_most=50)
    pty.send(" ")
    pty.listen(2)
    report("  written while paused", pty.listen(3), "bytes", at_most=0)


def over_ssh():
    print("With SSH_CONNECTION set, at 80x24")
    with Pty("--show-keys", *ENDLESS, SSH_CONNECTION="benchmark") as pty:
        link(pty)
        before = cpu_seconds(pty)
        pty.listen(5)
        report("  share of a core while paused", (cpu_seconds(pty) - before) * 20, "%", at_most=1)
        pty.send(" ")
        pty.listen(0.5)
        began = time.perf_counter()
        pty.drop()
        pty.process.wait()
        report("  from a dropped connection to the end", time.perf_counter() - began, "s", at_most=2)


def held_keys():
    print("A key held down over SSH, 30 times a second, most written in one second")
    holds = {
        "step": ("v", "."),
        "episode": ("v", "e"),
        "next overlay": ("", "v"),
        "cursor in the table": ("\t\t", "j"),
        "scrolling the manual": ("?l", "j"),
        "next overlay at full speed": (FULL_SPEED, "v"),
        "step with the backup diagram": ("B", "."),
        "an entry's updates": ("y", "j"),
        "until an entry changes": ("", "Y"),
    }
    for size in ((80, 24), (200, 60)):
        for name, (first, key) in holds.items():
            with Pty(*ENDLESS, size=size, SSH_CONNECTION="benchmark") as pty:
                pty.expect("Press space")
                pty.send(FULL_SPEED)
                pty.listen(0.5)
                pty.send(" " + first)
                pty.listen(1.5)
                written = []
                for _ in range(90):
                    pty.send(key)
                    written.append(pty.listen(1 / 30))
                most = np.convolve(written, np.ones(30)).max()
                report(f"  {name}, at {size[0]}x{size[1]}", most / 1000, "KB", at_most=32)


def teaching():
    """The pictures at full speed over SSH, and an entry's story while a long run is replayed."""
    views = {"backup diagram": ("taxi", "B"), "every errand": ("taxi", "VV"), "two greedy paths": ("cliff", "bVV")}
    for name, (world, keys) in views.items():
        with Pty(world, "--show-keys", *ENDLESS, SSH_CONNECTION="benchmark") as pty:
            pty.expect("Press space")
            pty.send(keys + FULL_SPEED)
            pty.listen(1)
            report(
                f"{name.capitalize()}: most written in a second",
                max(pty.listen(1) for _ in "123") / 1000,
                "KB",
                at_most=32,
            )
            report("  key to screen, 95th percentile", key_delay(pty, presses=40), "ms", at_most=50)
    with Pty("taxi", "--show-keys", *ENDLESS) as pty:
        pty.expect("Press space")
        steps_a_second(pty, 2)
        report("From y to the latest updates of an entry", seconds_until(pty, "y", rb"latest"), "s", at_most=1)
        pty.send("l")
        report("  key to screen during a replay, 95th percentile", key_delay(pty, "hl", 40), "ms", at_most=50)


def comparing():
    with Pty("compare", "cliff", "--screen", "--show-keys", "--episodes", "500") as pty:
        pty.expect("is ahead")
        times = []
        for key in "[]" * 10:
            pty.listen(0.3)
            # The old chart stays until the new one is whole, so the next braille is the answer.
            times.append(seconds_until(pty, key, rb"\xe2[\xa0-\xa3]"))
        report("Cliff, two methods, 100 seeds: key to new chart, slowest of 20", max(times) * 1000, "ms", at_most=150)
    with Pty("compare", "taxi", "--screen", "--show-keys", "--runs", "1000000") as pty:
        pty.expect(r"[1-9]\d+ of 2,000,000 runs")
        report("Key to screen while comparing, 95th percentile", key_delay(pty), "ms", at_most=50)


def large_map():
    pty, seconds = first_frame(grid_file(300, 0.2), "--show-keys")
    with pty:
        report("First frame of a 300x300 slippery map", seconds, "s", at_most=2)
        pty.expect("Press space")
        report("  key to screen while it is solved, 95th percentile", key_delay(pty, "jl", 60), "ms", at_most=50)
        pty.send(FULL_SPEED)
        report("  key to screen at full speed, 95th percentile", key_delay(pty, "vc"), "ms", at_most=50)
        pty.send("Ejjjjllll")
        report("  key to screen while editing it, 95th percentile", key_delay(pty, "#j", 40), "ms", at_most=50)
        pty.listen(3)
        report("  peak memory", megabytes(pty), "MB", at_most=500)


def endurance(minutes=10):
    with Pty("--show-keys", *ENDLESS) as pty:
        pty.expect("Press space")
        pty.send(FULL_SPEED)
        for minute in range(1, minutes + 1):
            pty.listen(55)
            report(f"Minute {minute}: key to screen, 95th percentile", key_delay(pty, presses=60), "ms", at_most=50)
            report("  memory", megabytes(pty, "VmRSS"), "MB")
            pty.received = b""
