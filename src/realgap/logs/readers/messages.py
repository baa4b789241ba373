"""The messages of one topic, gathered into columns."""

from array import array
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.logs.readers import limits
from realgap.logs.readers.table import Request

_NAME_LISTS = ("name", "joint_names", "names", "interface_names")
_ITEM_NAMES = ("child_frame_id", "name")
_NO_SIGNAL = frozenset({"header", "layout", "__msgtype__", "structure_needs_at_least_one_member"})


class _Node:
    """A path into the messages. Nodes are kept, so that a name is built and judged only once."""

    __slots__ = ("children", "is_long", "name", "open", "rows", "values", "wanted")

    def __init__(self, name: str, request: Request) -> None:
        self.name = name
        self.wanted = request.wants(name)
        self.open = request.columns is None or request.names_within(name)
        self.children: dict[Any, _Node] = {}
        self.values: array[float] | None = None
        self.rows: array[int] | None = None  # None while every message has had a value
        self.is_long = False


class Messages:
    """Columns named `/topic/field.path`. What a message lists by name is filed by that name."""

    def __init__(self, topic: str, request: Request, *, joint_state: bool) -> None:
        self._request, self._joint_state = request, joint_state
        self._root = _Node(f"{topic}/", request)
        self._leaves: list[_Node] = []
        self._nodes = 0
        self.count = 0
        self.long_arrays: list[str] = []
        self.mismatch: int | None = None  # the first message whose values do not fit its names

    def add(self, message: Any) -> None:
        self._visit(self._root, message, None, 0)
        self.count += 1

    @property
    def size(self) -> int:
        return sum(len(leaf.values or ()) for leaf in self._leaves)

    def columns(self) -> list[tuple[str, Array | None, Array | None]]:
        """Name, values (None if not wanted) and the messages that had one (None for all)."""
        found = []
        for leaf in self._leaves:
            values = np.frombuffer(leaf.values) if leaf.values else None
            rows = np.frombuffer(leaf.rows, np.uint32) if leaf.rows else None
            if values is not None and rows is None and len(values) < self.count:
                rows = np.arange(len(values), dtype=np.uint32)
            found.append((leaf.name, values, rows))
        return found

    def _new(self, parent: _Node, key: Any, name: str) -> _Node:
        self._nodes += 1
        limits.hold(self._nodes, 2 * limits.COLUMNS, f"fields in {self._root.name[:-1]}")
        node = parent.children[key] = _Node(name, self._request)
        return node

    def _member(self, parent: _Node, key: str) -> _Node:
        dot = "" if parent is self._root else "."
        return parent.children.get(key) or self._new(parent, key, f"{parent.name}{dot}{key}")

    def _visit(self, node: _Node, value: Any, names: Any, depth: int) -> None:
        """`names` is the nearest list of names around `value`, with the node that holds it."""
        if isinstance(value, float | int):
            self._keep(node, value)
        elif isinstance(value, np.ndarray | list):
            self._visit_items(node, value, names, depth)
        elif value is not None and not isinstance(value, str):
            limits.hold_depth(depth)
            members = value if isinstance(value, dict) else vars(value)
            for key in _NAME_LISTS:
                listed = members.get(key)
                if type(listed) is list and (type(listed[0]) is str if listed else key == "name"):
                    names = (listed, node)
                    break
            for key, member in members.items():
                if key not in _NO_SIGNAL:
                    child = node.children.get(key) or self._member(node, key)
                    # The first message is walked whole, so that a wrong name can be answered.
                    # The items of a list may be filed under their own names, and not under `key`.
                    if child.open or names or not self.count or type(member) is list:
                        self._visit(child, member, names, depth + 1)

    def _visit_items(self, node: _Node, items: Any, names: Any, depth: int) -> None:
        if not len(items) or isinstance(items[0], str):
            return
        limits.hold_depth(depth)
        is_path = node.name.endswith("points")  # of a trajectory, however many joints it has
        if names and len(items) == len(names[0]) and not is_path:
            labels, owner = names
            if len(set(labels)) < len(labels):
                self.mismatch = self.mismatch or self.count + 1
                return
            values = items.tolist() if isinstance(items, np.ndarray) else items
            for label, item in zip(labels, values, strict=True):
                child = node.children.get((label,))
                if child is None:
                    rest = node.name[len(owner.name) :].lstrip(".")
                    name = f"{self._member(owner, label).name}.{rest}"
                    child = self._new(node, (label,), name)
                if child.open or not self.count:
                    self._visit(child, item, None, depth + 1)
            return
        if self._joint_state and names and names[0]:
            self.mismatch = self.mismatch or self.count + 1
            return
        indices: Any = range(len(items))
        if len(items) > limits.VECTOR and _label(items[0]) is None:
            if not node.is_long:
                node.is_long = True
                self.long_arrays.append(node.name)
            indices = [i for i in self._request.indices(node.name) if i < len(items)]
        elif isinstance(items, np.ndarray):
            items = items.tolist()
        for index in indices:
            item = items[index]
            if isinstance(item, np.generic):
                item = item.item()
            if (label := _label(item)) is None:
                child = node.children.get(index) or self._new(node, index, f"{node.name}[{index}]")
            else:
                child = self._member(self._root if depth == 1 else node, label)
            if child.open or names or not self.count:
                self._visit(child, item, names, depth + 1)

    def _keep(self, node: _Node, value: float) -> None:
        if node.values is None:
            node.values = array("d")
            self._leaves.append(node)
        if not node.wanted:
            return
        if node.rows is None and len(node.values) != self.count:
            node.rows = array("I", range(len(node.values)))
        if node.rows is not None:
            node.rows.append(self.count)
        node.values.append(value)


def _label(item: Any) -> str | None:
    """The name that an item of a list gives itself, as a transform does."""
    if isinstance(item, float | int):
        return None
    for key in _ITEM_NAMES:
        label = item.get(key) if isinstance(item, dict) else getattr(item, key, None)
        if isinstance(label, str) and label:
            return label.lstrip("/")
    return None
