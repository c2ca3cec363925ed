"""Every ratio of time to a peer's, in one run."""

from threadpoolctl import threadpool_limits

import fields
import learned
import speed
from common import run

if __name__ == "__main__":
    with threadpool_limits(1):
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
