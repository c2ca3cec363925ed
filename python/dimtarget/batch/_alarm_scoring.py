"""Scoring the alarms of clips, by the best rule that their rows allow."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dimtarget import io
from dimtarget._confirmation import USUAL_ALARMS_PER_HOUR
from dimtarget._results import Flag, Table
from dimtarget.batch._found import Found
from dimtarget.batch._labels import Labels
from dimtarget.evaluation import AlarmEvaluation, Protocol, evaluate_alarms

_NO_ROWS = np.empty(0, [(name, float) for name in ("row", "col", "score")])


def score_alarms(
    found: Found,
    keys: Sequence[io.FrameKey],
    labels: dict[str, Labels],
    unnamed: int,
    alarms_per_hour: float | None,
    protocol: Protocol,
) -> tuple[AlarmEvaluation | None, str]:
    """`keys` are the frames to score, and `unnamed` counts further ones without rows or targets.

    What stands in the way is an error if a rate was asked for, and is otherwise returned in words.
    """
    clips: defaultdict[str, list[io.FrameKey]] = defaultdict(list)
    for key in sorted(keys):
        if key.image in found.clips:
            clips[key.image].append(key)
    if not clips and not alarms_per_hour:
        return None, ""
    rate = alarms_per_hour or (USUAL_ALARMS_PER_HOUR if found.has_scores and not found.has_flags else None)
    if obstacle := _obstacle(found, list(clips), rate):
        if alarms_per_hour:
            raise ValueError(f"alarms cannot be scored: {obstacle}")
        return None, obstacle

    takes_all = not rate and not found.has_flags
    parts = []
    for name, frames in clips.items():
        _, pixels, frame_rate = found.clips[name]
        assert frame_rate
        rows = [found.rows.get(key, _NO_ROWS) for key in frames]
        times = [found.times.get(key) or key.frame / frame_rate for key in frames]
        part = evaluate_alarms(
            map(_all_confirmed, rows) if takes_all else rows,
            [labels[name].targets.get(key.frame, []) if name in labels else [] for key in frames],
            frame_rate=frame_rate,
            times=times,
            alarms_per_hour=rate,
            pixels=pixels or None,
            protocol=protocol,
        )
        parts.append(part)
    result = AlarmEvaluation.joined(parts)
    rule = "every track, as the table has no track_score" if takes_all else result.rule
    return replace(result, rule=rule, seconds=result.seconds * (1 + unnamed / len(keys))), ""


def _obstacle(found: Found, names: Sequence[str], alarms_per_hour: float | None) -> str | None:
    if not names:
        return "they need clips with tracks, not stills"
    if alarms_per_hour and not found.has_scores:
        return "a rate of alarms needs the column track_score; search the clips again, or give no rate"
    for name in names:
        if not found.clips[name].frame_rate:
            return f"{name!r} has no times; give --frame-rate N (frame_rate=N)"
        if alarms_per_hour and not found.clips[name].valid_pixels:
            return f"the number of valid pixels in {name!r} is unknown; give the clip as well as the table"
    return None


def _all_confirmed(rows: Table) -> Table:
    return io.add_columns(rows, {"flags": np.full(len(rows), Flag.CONFIRMED)})
