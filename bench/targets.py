"""Every ratio of time to a peer's, in one run."""

import fields
import learned
import speed
from common import run

if __name__ == "__main__":
    run(
        __doc__,
        [
            speed.peers,
            speed.video,
            speed.filters,
            speed.cubes,
            speed.threads,
            fields.speed,
            learned.restoring,
        ],
    )
