"""Ctrl-C within a second, even while native code keeps Python from seeing it."""

import os
import signal
import threading
import time

from dimtarget.io._atomic import abandon_drafts

STATUS = 130
_GRACE_SECONDS = 0.7  # for the command to stop by itself


def watch_for_interrupt() -> None:
    """Call once, from the main thread of a process that runs one command and exits."""
    heard, tell = os.pipe()
    os.set_blocking(tell, False)
    signal.set_wakeup_fd(tell)

    def watch() -> None:
        while os.read(heard, 1)[0] != signal.SIGINT:
            pass
        time.sleep(_GRACE_SECONDS)
        abandon_drafts()
        os.write(2, b"dimtarget: stopped\n")
        os._exit(STATUS)

    threading.Thread(target=watch, daemon=True).start()
