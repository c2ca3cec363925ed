"""Ctrl-C, SIGTERM and SIGHUP: they stop a command within a second, or end the input of a live one."""

import os
import signal
import threading
import time
from collections.abc import Iterator

from dimtarget import io

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE_SECONDS = 0.7  # for the command to stop by itself
_ECHO_SECONDS = 0.5  # wrappers such as `timeout` deliver one signal twice

_received: list[int] = []
_is_live = threading.Event()


def watch_for_signals() -> None:
    """Call once, from the main thread of a process that runs one command and exits."""
    heard, tell = os.pipe()
    os.set_blocking(tell, False)
    signal.set_wakeup_fd(tell)
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    threading.Thread(target=_end_by_force, args=(heard,), daemon=True).start()


def status() -> int:
    """The exit status for the first signal, as a shell would give it; 0 if there was none."""
    return 128 + _received[0] if _received else 0


def until_signal(frames: Iterator[io.Frame]) -> Iterator[io.Frame]:
    """The frames of standard input, which a signal ends. The outputs then have all the time they need."""
    try:
        for frame in frames:
            _is_live.set()  # until now there was nothing to lose
            yield frame
    except io.ReadError:
        if not _received:  # a signal may well come within a frame
            raise


def _stop(number: int, _: object) -> None:
    _received.append(number)
    if _is_live.is_set():
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Python retries the interrupted read, and meets the end
    elif len(_received) == 1:
        raise KeyboardInterrupt


def _end_by_force(heard: int) -> None:
    """Native code keeps Python from running `_stop`, but not this thread from hearing the signal."""

    def wait() -> int:
        while (number := os.read(heard, 1)[0]) not in _SIGNALS:
            pass
        return number

    number, first = wait(), time.monotonic()
    if _is_live.is_set():
        while wait() and time.monotonic() - first < _ECHO_SECONDS:
            pass
    else:
        time.sleep(_GRACE_SECONDS)
    io.abandon_drafts()
    os.write(2, b"dimtarget: stopped\n")
    os._exit(128 + number)
