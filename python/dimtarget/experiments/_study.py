"""What an experiment needs to know of a study."""

import difflib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

Options: TypeAlias = dict[str, Any]


class Ratio(NamedTuple):
    """A measure that is pooled over trials as the sum of totals over the sum of counts."""

    total: float
    base: float


Measures: TypeAlias = Mapping[str, float | Ratio]


def each_seed(_: Options, seeds: int) -> dict[str, int]:
    return {f"seed {seed}": seed for seed in range(seeds)}


@dataclass(frozen=True)
class Study:
    """One kind of trial.

    Attributes
    ----------
    trial
        Takes a sample and the options, and measures.
    options
        Each option's default, or a tuple of choices that starts with the default, or a type for an option
        whose default is left to the code that takes it.
    measures
        The label of each measure.
    samples
        Takes the options and the number of seeds, and names what the trials are repeated over.
    sampled_by
        The options that `samples` reads.
    """

    trial: Callable[[Any, Options], Measures]
    options: Mapping[str, Any]
    measures: Mapping[str, str]
    samples: Callable[[Options, int], Mapping[str, Any]] = each_seed
    sampled_by: tuple[str, ...] = ()

    def defaults(self) -> Options:
        given = {name: rule for name, rule in self.options.items() if not isinstance(rule, type)}
        return {name: rule[0] if isinstance(rule, tuple) else rule for name, rule in given.items()}


def require_known(name: object, known: Collection[str], what: str) -> None:
    if isinstance(name, str) and name in known:
        return
    near = difflib.get_close_matches(str(name).lower(), known, 1)
    hint = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(known)}"
    raise ValueError(f"unknown {what} {name!r:.60}; {hint}")
