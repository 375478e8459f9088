"""Which exchanges an app has taken, in memory that grows with gaps and not with calls."""

from bisect import bisect_right


class Seen:
    """A set of whole numbers, held as the sorted edges of its ranges: start, end, start, end…"""

    __slots__ = ("_edges",)

    def __init__(self) -> None:
        self._edges: list[int] = []

    def __contains__(self, number: int) -> bool:
        return bisect_right(self._edges, number) % 2 == 1

    def add(self, number: int) -> None:
        edges = self._edges
        at = bisect_right(edges, number)
        if at % 2:
            return
        joins_left = at > 0 and edges[at - 1] == number
        joins_right = at < len(edges) and edges[at] == number + 1
        edges[at - joins_left : at + joins_right] = [number] * (not joins_left) + [number + 1] * (not joins_right)
