"""Runs tdtui as a real process, on an environment that misbehaves to order."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest

import tdtui

ENVIRONMENT = """
import atexit, ctypes, os, re, sys
import gymnasium

class Hall(gymnasium.Env):
    '''Episodes of five steps. Step 101 runs `trouble`.'''

    observation_space, action_space = gymnasium.spaces.Discrete(6), gymnasium.spaces.Discrete(2)
    steps = 0

    def __init__(self, trouble="pass"):
        self.trouble = trouble
        note("opened")

    def reset(self, seed=None, options=None):
        self.at = 0
        return 0, {}

    def step(self, action):
        Hall.steps += 1
        if Hall.steps == 101:
            exec(self.trouble)
        self.at += 1
        return self.at, float(action), self.at == 5, False, {}

    def close(self):
        note("closed")

def note(word):
    with open("log", "a") as file:
        print(word, file=file)

def block():
    '''Waits in C, where no signal brings Python back.'''
    libc, lock = ctypes.CDLL(None), ctypes.create_string_buffer(64)
    libc.pthread_mutex_lock(lock)
    print("blocked", file=sys.stderr, flush=True)
    libc.pthread_mutex_lock(lock)

def hog():
    print("blocked", file=sys.stderr, flush=True)
    re.match("(a+)+b", "a" * 99)

def spin():
    print("blocked", file=sys.stderr, flush=True)
    while True:
        pass

gymnasium.register("Hall-v0", Hall, disable_env_checker=True)
"""
_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1


def hall(trouble="pass"):
    Path("hall.py").write_text(ENVIRONMENT)
    return ["hall:Hall-v0", "--env-arg", f"trouble={trouble!r}"]


def start(*words, **options):
    path = os.pathsep.join([str(Path(tdtui.__file__).parents[1]), "."])
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    command = [sys.executable, "-m", "tdtui", *map(str, words)]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path, "TERM": "xterm"}, **options)


def finish(process):
    try:
        out, err = process.communicate(timeout=100)
    finally:
        process.kill()
    return process.returncode, out, err


def start_unprivileged(*words):
    """As a user whom permissions bind, even if the tests run as root."""

    def drop_privilege():
        if os.getuid() == 0 and ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0):
            raise PermissionError

    try:
        return start(*words, preexec_fn=drop_privilege)
    except subprocess.SubprocessError:
        pytest.skip("root cannot give up its privilege here")
