"""Every predictor and threshold inside the detector, on real frames."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import dimtarget as dt
from common import Data, print_table, run
from dimtarget import predictors as p
from dimtarget import thresholds as t
from dimtarget.evaluation import evaluate
from verifier import labelled

SETS = ("sirst-train", "irstd1k-train")
RATES = (1e-4, 1e-5)


def predictors(data: Data) -> None:
    """The learned ones are trained on 8 frames of irstd1k-train."""
    examples = list(Data(data.folder, 8).images("irstd1k-train/images").values())
    lags = 0.95 ** abs(np.arange(-4, 5))
    objects = {
        "Fixed, four neighbours": p.Fixed([[0, 0.25, 0], [0.25, 0, 0.25], [0, 0.25, 0]]),
        "KnownCovariance, rho 0.95": p.KnownCovariance(np.outer(lags, lags)),
        "TileLeastSquares": p.TileLeastSquares(),
        "PerSegment": p.PerSegment(),
        "PseudoGradient, linear": p.PseudoGradient(),
        "PseudoGradient, sign": p.PseudoGradient(rule="sign"),
        "DoublyStochastic": p.DoublyStochastic(),
        "Uniform": p.Uniform(),
        "Tree": p.Tree.train(examples),
        "RBF": p.RBF.train(examples),
    }
    options: dict[str, dict[str, Any]] = {name: {"predictor": value} for name, value in objects.items()}
    adapted = {"predictor": p.TileLeastSquares(), "adapt_weights": True}
    _compare("Predictors", data, {"the default": {}, **options, "TileLeastSquares, adapted weights": adapted})


def thresholds(data: Data) -> None:
    objects = {
        "Gaussian": t.Gaussian(),
        "Windowed, fitted": t.Windowed(),
        "Windowed, Student": t.Windowed(tail="student"),
        "OneLoop": t.OneLoop(),
        "TwoLoop": t.TwoLoop(),
    }
    _compare("Thresholds", data, {name: {"threshold": value} for name, value in objects.items()})


def _compare(title: str, data: Data, choices: Mapping[str, Mapping[str, Any]]) -> None:
    sets, clean = [labelled(data, name) for name in SETS], data.full_frames()

    def measure(options: Mapping[str, Any]) -> Iterator[float]:
        for images, truth in sets:
            yield evaluate([dt.detect(x, pfa=1e-4, threads=1, **options) for x in images], truth).pd_at(0.1)
        for pfa in RATES:
            began = time.thread_time()
            count = sum(len(dt.detect(x, pfa=pfa, threads=1, **options)) for x in clean)
            yield count / (pfa * len(clean) * clean[0].size)
        yield 1e3 * (time.thread_time() - began) / len(clean)

    columns = [*(f"Pd, {name}" for name in SETS), *(f"false over {pfa:.0e}" for pfa in RATES), "ms"]
    print_table(title, columns, {name: measure(options) for name, options in choices.items()}, digits=1)


if __name__ == "__main__":
    run(__doc__, [predictors, thresholds])
