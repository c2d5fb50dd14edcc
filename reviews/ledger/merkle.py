"""A Merkle tree shaped as in RFC 6962. It lets one case prove its place without showing any other."""

from collections.abc import Sequence
from hashlib import sha256


def _leaf(text: str) -> bytes:
    return sha256(b"\x00" + text.encode()).digest()


def _node(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def _parents(level: list[bytes]) -> list[bytes]:
    """A node with no sibling moves up as it is."""
    pairs = [_node(left, right) for left, right in zip(level[::2], level[1::2], strict=False)]
    return pairs + level[len(pairs) * 2 :]


def root_of(leaves: Sequence[str]) -> str:
    level = [_leaf(text) for text in leaves] or [sha256().digest()]
    while len(level) > 1:
        level = _parents(level)
    return level[0].hex()


def path_of(leaves: Sequence[str], position: int) -> list[tuple[str, str]]:
    """The leaf's siblings from the bottom up, each with the side that it stands on."""
    level, path = [_leaf(text) for text in leaves], []
    while len(level) > 1:
        if (sibling := position ^ 1) < len(level):
            path.append(("left" if sibling < position else "right", level[sibling].hex()))
        level, position = _parents(level), position // 2
    return path


def root_from(leaf: str, path: Sequence[Sequence[str]]) -> str:
    node = _leaf(leaf)
    for side, sibling in path:
        other = bytes.fromhex(sibling)
        node = _node(*{"left": (other, node), "right": (node, other)}[side])
    return node.hex()
