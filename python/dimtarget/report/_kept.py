"""Collections that stay within a limit, however much they are offered."""

import heapq
from typing import Generic, TypeVar

T = TypeVar("T")


class Strongest(Generic[T]):
    """The items with the highest scores; of equals, the earliest."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._heap: list[tuple[float, int, T]] = []
        self._added = 0

    def takes(self, score: float) -> bool:
        return len(self._heap) < self._limit or score > self._heap[0][0]

    def add(self, score: float, item: T) -> None:
        self._added += 1
        push = heapq.heappush if len(self._heap) < self._limit else heapq.heappushpop
        push(self._heap, (score, -self._added, item))

    def items(self) -> list[T]:
        """Strongest first."""
        return [item for _, _, item in sorted(self._heap, reverse=True)]


class Spaced(Generic[T]):
    """Every n-th item of a sequence, where n doubles whenever there are too many."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.items: list[T] = []
        self.step = 1

    def takes(self, index: int) -> bool:
        return index % self.step == 0

    def add(self, item: T) -> None:
        self.items.append(item)
        if len(self.items) > self._limit:
            del self.items[1::2]
            self.step *= 2
