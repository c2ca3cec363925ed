"""Error rates in groups of two classes, N(+1, 1) and N(-1, 1)."""

import numpy as np
from numpy.typing import NDArray

from dimtarget import groups
from dimtarget.experiments._study import Measures, Options, Study

_HELD_OUT = 100_000
_FITTING_GROUPS = 500


def _trial(seed: int, options: Options) -> Measures:
    random = np.random.default_rng(seed)

    def measure(truth: NDArray[np.int64]) -> groups.Evidence:
        return groups.from_measurements(random.normal(1 - 2 * truth), means=[1, -1], variances=[1, 1])

    count = options["groups"]
    share = random.beta(0.5, 0.5, (count, 1)) if options["classes"] == "clustered" else 0.5
    truth = (random.random((count, options["size"])) >= share).astype(np.int64)
    evidence = measure(truth)
    rule: Options = {name: options[name] for name in ("rule", "concentration") if name in options}
    if options["fit_concentration"]:
        rule["concentration"] = groups.fit_concentration(measure(truth[:_FITTING_GROUPS]))
    if method := options.get("estimator"):
        known = np.arange(_HELD_OUT) % 2
        held_out = (measure(known), known) if method in ("acc", "pacc") else None
        rule["estimator"] = groups.Estimator(method, held_out=held_out)
    return {"errors": 100 * np.mean(groups.recognize(evidence, threads=1, **rule).labels != truth)}


GROUPS = Study(
    _trial,
    {
        "classes": ("clustered", "independent"),
        "groups": 6000,
        "size": 10,
        "rule": str,
        "estimator": str,
        "concentration": float,
        "fit_concentration": False,
    },
    {"errors": "Objects given the wrong class (%)"},
)
