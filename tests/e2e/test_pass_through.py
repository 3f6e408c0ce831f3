"""Arguments, streams, signals and the exit status reach the program and come back unchanged."""

import json
import os
import signal
import sys

import pytest

from harness import WARPWAVE, run, started, warpwave

# Prints each real-time signal as it comes. They queue, so one delivered twice would show.
PRINT_SIGNALS = """
import signal
wanted = {signal.SIGRTMIN, signal.SIGRTMIN + 1}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while signal.sigwait(wanted) == signal.SIGRTMIN:
    print("got it", flush=True)
"""


def test_arguments():
    words = ["--", "-o", "", "two words", "$HOME `x` 'q\"", "--help", "%pid%", "line\nbreak"]
    script = "import json, sys; print(json.dumps(sys.argv[2:]))"
    assert json.loads(warpwave("--", sys.executable, "-c", script, "x", *words).stdout) == words


def test_standard_streams():
    result = warpwave("--", "sh", "-c", "cat; echo to-error >&2", input="to input\n")
    assert result.stdout == "to input\n"
    assert result.stderr.startswith("to-error\nwarpwave: ")


def test_closed_streams_stay_closed_and_no_descriptor_leaks():
    listing = "ls /proc/self/fd <&- 2>&-"
    assert run("sh", "-c", f"{WARPWAVE} -- {listing}").stdout == run("sh", "-c", listing).stdout


@pytest.mark.parametrize("status", [0, 1, 42, 255])
def test_exit_status(status):
    assert warpwave("--", "sh", "-c", f"exit {status}").returncode == status


@pytest.mark.parametrize("fatal", [signal.SIGINT, signal.SIGABRT, signal.SIGPIPE, signal.SIGKILL])
def test_a_fatal_signal_ends_warpwave_too(fatal):
    script = f"import os, signal\nif {fatal} != 9: signal.signal({fatal}, signal.SIG_DFL)\n"
    script += f"os.kill(os.getpid(), {fatal})"
    assert warpwave("--", sys.executable, "-c", script).returncode == -fatal


def test_the_signal_mask_and_ignored_signals_are_inherited():
    def set_up():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

    command = ("grep", "-E", "Sig(Blk|Ign)", "/proc/self/status")
    traced = warpwave("--", *command, preexec_fn=set_up, check=True)
    assert traced.stdout == run(*command, preexec_fn=set_up).stdout


def test_terminating_warpwave_reaches_the_programs_handler():
    script = "trap 'exit 7' TERM; echo ready; read never"
    with started("--", "bash", "-c", script) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait() == 7


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_whether_sent_to_warpwave_or_to_its_group(send):
    with started("--", sys.executable, "-c", PRINT_SIGNALS) as process:
        process.stdout.readline()
        send(process.pid, signal.SIGRTMIN)
        os.kill(process.pid, signal.SIGRTMIN + 1)
        assert process.stdout.read() == "got it\n"


def test_a_pipe_that_the_program_closes_is_closed():
    with started("--", "sh", "-c", "echo last; exec >&-; read go") as process:
        assert process.stdout.read() == "last\n"
        process.stdin.write("\n")


def test_stopping_and_continuing_warpwave_reaches_the_program():
    script = """
import signal
wanted = {signal.SIGTSTP, signal.SIGCONT}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
for _ in wanted:
    print(int(signal.sigwait(wanted)), flush=True)
"""
    with started("--", sys.executable, "-c", script) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTSTP)
        assert int(process.stdout.readline()) == signal.SIGTSTP
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        process.send_signal(signal.SIGCONT)
        assert int(process.stdout.readline()) == signal.SIGCONT
