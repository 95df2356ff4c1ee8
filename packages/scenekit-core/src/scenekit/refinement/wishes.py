"""What is asked of a layout beyond a valid room: relations, and pieces that may not be lost."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from scenekit.geometry.boxes import WIDTH, YAW, Boxes, Mask, Values
from scenekit.relations import Links, links_of
from scenekit.scene import Relation
from scenekit.vocabulary import Vocabulary

_LEEWAY = 1.4
"""The factor by which a size may change where no vocabulary gives its category's range."""


@dataclass(frozen=True)
class Wishes:
    links: Links
    urgency: Values
    """For each link: 0, or more for one that goes before those that it conflicts with."""
    required: Mask
    kinds: Int[np.ndarray, " pieces"]
    """Equal for pieces that may trade places."""
    ranges: Float[np.ndarray, "pieces 2 3"]
    """The smallest and the largest size that each piece may take."""

    @classmethod
    def of(
        cls,
        ids: Sequence[str],
        categories: Sequence[str],
        boxes: Boxes,
        relations: Sequence[Relation],
        *,
        required: Collection[str] = (),
        exact: Collection[str] = (),
        urgent: Collection[Relation] = (),
        vocabulary: Vocabulary | None = None,
    ) -> "Wishes":
        """Pieces in `exact` keep their sizes."""
        first, others = links_of(ids, urgent), links_of(ids, (each for each in relations if each not in urgent))
        links, sizes = np.concatenate([first, others]), boxes[:, None, WIDTH:YAW]
        ranges, known = sizes * np.array([[1 / _LEEWAY], [_LEEWAY]]), vocabulary.categories if vocabulary else {}
        kinds = np.unique(categories, return_inverse=True)[1]
        for index, (name, category) in enumerate(zip(ids, categories, strict=True)):
            if name in exact:
                ranges[index], kinds[index] = sizes[index], -1 - index
            elif category in known:
                ranges[index] = known[category].smallest, known[category].largest
        needed = np.array([name in required for name in ids], dtype=bool)
        return cls(links, 1.5 * (np.arange(len(links)) < len(first)), needed, kinds, ranges)
