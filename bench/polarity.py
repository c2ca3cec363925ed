"""How often the check of polarity speaks when the polarity is wrong, and when it is right."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

import dimtarget as dt
from common import Data, print_table, run
from dimtarget import batch, io


def speaks(frames: Iterable[io.Frame]) -> list[bool]:
    """Under "bright" and under "dark". The check needs the pixels of a clip, but not its rows."""
    checks = [batch.PolarityCheck(batch.Job([], polarity=x, threads=1)) for x in ("bright", "dark")]
    rows, summary = dt.detect(np.eye(16), return_summary=True)
    for frame in frames:
        for check in checks:
            check.add(Path(), batch.FrameResult(frame.index, None, None, True, rows, summary, frame))
    return [check.better is not None for check in checks]


def has_dark_targets(clip: Path) -> bool:
    """Whether the labelled boxes reach further below their medians than above."""
    truth = io.read_truth(clip.with_suffix(".csv"))
    boxes, excess = (
        {key.frame: x[["row", "col", "height", "width"]].tolist() for key, x in truth.items()},
        0.0,
    )
    for number, image in enumerate(batch.grey_frames(clip)):
        for row, col, height, width in boxes.get(number, []):
            top, left = max(int(row - height / 2), 0), max(int(col - width / 2), 0)
            box = image[top : int(row + height / 2) + 2, left : int(col + width / 2) + 2].astype(float)
            excess += box.max() + box.min() - 2 * np.median(box) if box.size else 0
    return bool(excess < 0)


def labelled(data: Data) -> None:
    daylight, thermal = (sorted((data.folder / x).glob("*.mp4")) for x in ("visible-clips", "thermal-train"))
    sets = {"daylight, tuning": daylight[::2], "daylight, other": daylight[1::2], "thermal-train": thermal}
    runs = {
        name: [(has_dark_targets(clip), speaks(io.read_frames(clip))) for clip in clips[: data.limit]]
        for name, clips in sets.items()
    }
    runs["sirst-train"] = [(False, speaks([io.Frame(x)])) for x in data.images("sirst-train/images").values()]
    counts = {
        name: np.sum([(1, dark, spoke[not dark], spoke[dark]) for dark, spoke in some], axis=0)
        for name, some in runs.items()
    }
    print_table("Labelled files", ["Files", "Dark", "Speaks if wrong", "Speaks if right"], counts, 0)


def noise(data: Data) -> None:
    random = np.random.default_rng(0)

    def spoken(runs: int, length: int) -> list[int]:
        clips = (random.standard_normal((length, 256, 320), np.float32) for _ in range(runs))
        return [2 * runs, sum(sum(speaks(map(io.Frame, clip))) for clip in clips)]

    rows = {"stills": spoken(data.limit or 1000, 1), "clips of 30 frames": spoken(data.limit or 500, 30)}
    print_table("White noise, either polarity", ["Runs", "Speaks"], rows, 0)


if __name__ == "__main__":
    run(__doc__, [labelled, noise])
