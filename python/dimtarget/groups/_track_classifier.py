"""From a stream's rows to "five birds and one drone"."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dimtarget._arrays import as_pixels
from dimtarget._core import groups as _core
from dimtarget._models import Saved
from dimtarget._results import Table, table_of
from dimtarget.groups._arguments import PerClass, Reals, per_class
from dimtarget.groups._evidence import Evidence, with_training_prior
from dimtarget.groups._tracks import LINKS, UNKNOWN, ClipTruth, core_clip, core_rows
from dimtarget.io import add_columns


class TrackClassifier(Saved):
    """Gaussians and boosted trees on a track's features, calibrated. Get one from `train` or `load`.

    Attributes
    ----------
    classes
        Their names, sorted.
    confusion
        (true class, answer): the training tracks, each judged alone while its clip was held out.
    concentration
        Of the classes within the training clips' groups, as for `recognize`; None if no track had company.
    least_probability, most_novelty
        When a track is `UNKNOWN`; see `train`. A file of version 1 has 0 and infinity.
    """

    _core_type = _core.TrackClassifier

    def __init__(self, core: _core.TrackClassifier) -> None:
        self._core = core
        self.classes = tuple(core.classes)
        self.confusion = core.confusion
        self.concentration = core.concentration
        self.least_probability = core.unknown.least_probability
        self.most_novelty = core.unknown.most_novelty

    @classmethod
    def train(
        cls,
        clips: Iterable[tuple[Table, ClipTruth]],
        *,
        names: Sequence[str] | None = None,
        false_tracks: bool = True,
        distance: float = LINKS.distance,
        speed: float = LINKS.speed,
        least_probability: float | None = None,
        most_novelty: float | None = None,
        threads: int | None = None,
    ) -> Self:
        """Learn from labelled clips. Each class needs two tracks of at least 8 rows, and should have many.

        Parameters
        ----------
        clips
            For each clip, the detector's rows and the truth. That is a table with `frame`, `row`, `col`,
            `height`, `width` and `class`, or what `io.read_truth` gives for one clip.
        names
            Of the classes 0, 1, 2 ..., if the truth numbers them.
        false_tracks
            Learn the tracks outside every box as the class `FALSE_TRACK`, if there are at least two. Turn it
            off if the truth leaves objects out.
        distance, speed
            As for `group_tracks`. The model keeps them, and the next two.
        least_probability
            A track is `UNKNOWN` if no class is so probable. The default is 0.4, and 0 turns it off.
        most_novelty
            It is also `UNKNOWN` if it lies more than so many times as far from the nearest class as 99% of
            the held-out training tracks did. The default is 1.1, and `math.inf` turns it off.
        """
        labelled = [core_clip(found, truth, names) for found, truth in clips]
        links = _core.LinkOptions(distance, speed)
        unknown = _changed(_core.UnknownRule(), least_probability, most_novelty)
        return cls(_core.train_track_classifier(labelled, false_tracks, links, threads, unknown))

    def evidence(self, found: Table) -> Evidence:
        """For `recognize`: a row for each row of `track_table(found)`; zeros for an unconfirmed track."""
        return with_training_prior(self._core.evidence(core_rows(found)), self.classes)

    def __repr__(self) -> str:
        return f"<TrackClassifier of {', '.join(self.classes)}, from {self.confusion.sum():,} tracks>"


@dataclass(frozen=True, eq=False)
class ClassifiedTracks:
    """A stream's tracks with their classes and groups.

    Attributes
    ----------
    tracks
        The columns of `track_table`, and `class`, its `probability` and `group`. A track of fewer than 8 rows
        is unconfirmed, and has "", 0 and -1. An `UNKNOWN` track has the probability of its best class.
    classes
        The names of the columns of `posterior` and `counts`.
    posterior
        (tracks, classes); zeros for an unconfirmed track.
    counts
        (groups, classes): the most tracks of the class at one time, so that a broken track counts once.
        Unknown tracks are left out.
    descriptions
        Each group's counts in words, such as "five birds, two drones and one unknown".
    novelty
        Of each track, as `most_novelty` limits it. It is 0 if unconfirmed, or from a file of version 1.
    """

    tracks: Table
    classes: tuple[str, ...]
    posterior: Reals
    counts: NDArray[np.intp]
    descriptions: tuple[str, ...]
    novelty: Reals


def classify_tracks(
    found: Table,
    classifier: TrackClassifier,
    *,
    prior: PerClass | None = None,
    concentration: float | None = None,
    distance: float | None = None,
    speed: float | None = None,
    least_probability: float | None = None,
    most_novelty: float | None = None,
    times: ArrayLike | None = None,
    threads: int | None = None,
) -> ClassifiedTracks:
    """Group a stream's tracks, and classify each with the help of its group.

    Parameters
    ----------
    found
        Rows from `detect` on a stack, or from `Detector.push`, joined.
    classifier
        Trained on the same camera and detector options. It supplies the next six if they are not given.
    prior
        The share of each class among confirmed tracks.
    concentration
        As for `recognize`. `math.inf` judges each track alone.
    distance, speed
        As for `group_tracks`.
    least_probability, most_novelty
        As for `TrackClassifier.train`.
    times
        As for `track_table`. Only the table's velocities use them.
    """
    if not isinstance(classifier, TrackClassifier):
        raise TypeError(f"classifier must be a TrackClassifier, not {type(classifier).__name__}")
    links = classifier._core.links
    options = _core.ClassifyOptions(
        [] if prior is None else per_class(prior, classifier.classes, "prior"),
        concentration,
        _core.LinkOptions(
            links.distance if distance is None else distance, links.speed if speed is None else speed
        ),
        [] if times is None else as_pixels(times, "times", ndim=1).tolist(),
        threads,
        _changed(classifier._core.unknown, least_probability, most_novelty),
    )
    result = _core.classify_tracks(core_rows(found), classifier._core, options)
    names = np.array(result.names, np.array([*classifier.classes, UNKNOWN]).dtype)
    columns = {"class": names, "probability": result.probability, "group": result.group}
    tracks = add_columns(table_of(result.tracks, volume=False), columns)
    return ClassifiedTracks(
        tracks,
        classifier.classes,
        result.posterior,
        result.counts,
        tuple(result.descriptions),
        result.novelty,
    )


def _changed(
    rule: _core.UnknownRule, least_probability: float | None, most_novelty: float | None
) -> _core.UnknownRule:
    return _core.UnknownRule(
        rule.least_probability if least_probability is None else least_probability,
        rule.most_novelty if most_novelty is None else most_novelty,
    )
