"""A search tree that grows from left to right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from widgets.charts.base import Chart, as_label
from widgets.charts.palette import GREY

ROW_HEIGHT = 26  # pixels


class Node(NamedTuple):
    label: str
    parent: int  # its place in the list of nodes, which is before this one; -1 for the root
    caption: str = ""
    colour: str = GREY


@dataclass
class Tree(Chart):
    """If `pick` is set, a click gives the node's place in `nodes` as the row."""

    kind = "Tree"

    nodes: Sequence[Node]

    def __post_init__(self) -> None:
        self.nodes = [node._replace(label=as_label(node.label)) for node in self.nodes]
        if not self.nodes or self.nodes[0].parent != -1:
            raise ValueError("A tree's first node must be its root, whose parent is -1.")
        if not all(0 <= node.parent < len(self.nodes) for node in self.nodes[1:]):
            raise ValueError("The parent of each node but the root must be a place in `nodes`.")
        self.places = [(0, 0)] * len(self.nodes)  # (depth, row)
        self.n_rows = self._place(0, depth=0, row=0)
        self.depths = 1 + max(depth for depth, _ in self.places)
        self.height = ROW_HEIGHT * self.n_rows

    def _place(self, number: int, depth: int, row: int) -> int:
        """Place a node and all that grows from it, and return the first free row.

        A node shares a row with its first child, so that a deep search stays low.
        """
        self.places[number] = (depth, row)
        children = [child for child, node in enumerate(self.nodes) if node.parent == number]
        if not children:
            return row + 1
        for child in children:
            row = self._place(child, depth + 1, row)
        return row

    def spec(self) -> dict[str, Any]:
        nodes = [node._asdict() | {"place": place} for node, place in zip(self.nodes, self.places)]
        return super().spec() | {"nodes": nodes, "depths": self.depths, "n_rows": self.n_rows}
