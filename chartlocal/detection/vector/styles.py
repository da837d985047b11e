"""Gives each appearance a style, and matches styles to legend entries."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from chartlocal.datamodel.marks import Style
from chartlocal.detection.vector.legends import LegendEntry
from chartlocal.detection.vector.shapes import Shape
from chartlocal.detection.vector.signatures import Signature, compute_signature

MATCH_KEYS: tuple[Callable[[Signature], Hashable], ...] = (
    lambda signature: signature,
    lambda signature: (signature.kind, signature.color, signature.form[:1], signature.fill),
    lambda signature: (signature.kind, signature.color, signature.form[:1]),
    lambda signature: (signature.kind, signature.color),
    lambda signature: signature.color,
)
"""From the strictest to the loosest comparison of a mark with a legend key."""
NO_STYLE = Style(-1)
"""Of the marks that belong to no series by their appearance, such as whiskers."""


class StyleTable:
    """A legend entry's style id is its index. Other styles have negative ids."""

    def __init__(self, entries: Sequence[LegendEntry], shapes: Iterable[Shape]) -> None:
        self._unlisted_ids: dict[Hashable, int] = {}
        matches = {s: _match_entries(s, entries) for s in {*map(compute_signature, shapes)}}
        self._entry_indices = {
            signature: {
                index
                for index in indices
                if not any(
                    other != signature
                    and other.kind == signature.kind
                    and index in other_indices
                    and other_level <= level
                    for other, (other_level, other_indices) in matches.items()
                )
            }
            if level
            else indices
            for signature, (level, indices) in matches.items()
        }

    def get_style(self, *shapes: Shape, key: Hashable = None) -> Style:
        """Return the style of a series drawn with `shapes`, such as a marker and a line.

        Without a legend entry, calls that have equal `key` or equal signatures get equal styles.
        """
        signatures = tuple(map(compute_signature, shapes))
        options = [found for s in signatures if (found := self._entry_indices.get(s))]
        common = set.intersection(*options) if options else set()
        for indices in (common, *options):
            if len(indices) == 1:
                return Style(min(indices), shapes[0].color)
        style_id = self._unlisted_ids.setdefault(key or signatures, -2 - len(self._unlisted_ids))
        return Style(style_id, shapes[0].color)

    def is_listed(self, shape: Shape) -> bool:
        return len(self._entry_indices.get(compute_signature(shape), ())) == 1


def _match_entries(signature: Signature, entries: Sequence[LegendEntry]) -> tuple[int, set[int]]:
    """Return the index of the strictest of `MATCH_KEYS` that matches, and the matching entries."""
    for level, get_key in enumerate(MATCH_KEYS):
        key = get_key(signature)
        indices = {i for i, entry in enumerate(entries) if key in map(get_key, entry.signatures)}
        if indices:
            return level, indices
    return len(MATCH_KEYS), set()
