"""One draw of a room: mended, and scored so that the best of several can be kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from scenekit.briefs import described, matched
from scenekit.geometry.boxes import YAW, Boxes
from scenekit.jobs import Job
from scenekit.layout import Layout
from scenekit.refinement.habits import out_of_place
from scenekit.refinement.mending import Mended, mend
from scenekit.refinement.space import Space, faults
from scenekit.refinement.wishes import Wishes
from scenekit.relations import INDEX, Links, holding
from scenekit.scene import Scene
from scenekit.traits import Traits, TraitTable, trait_table
from scenekit.vocabulary import UNTYPED, Vocabulary

NOTHING = "nothing was found that is missing and fits"


@dataclass(frozen=True)
class Draw:
    plan: Scene
    layout: Layout
    """The pieces that were drawn, without the plan's own."""
    space: Space | None = None
    mended: Mended | None = None
    score: float = 0.0
    sound: bool = True
    """Nothing had to be dropped, and all can be reached."""
    lacks: tuple[str, ...] = ()
    """A note for each essential role that it does not fill, and each wish that it does not meet."""
    fails: bool = False
    """A relation is unmet, or a node has no place."""
    crosswise: bool = False
    """It reads a graph's left and right otherwise than a person would."""


def _is_crosswise(links: Links, boxes: Boxes, traits: TraitTable) -> bool:
    """To be left of a bed is to be beside it, so a bed that is named in that way should not face along x."""
    named = links[np.isin(links[:, 1], (INDEX["left_of"], INDEX["right_of"]))][:, ::2].ravel()
    return bool(((traits["access"][named] == "sides") & (np.abs(np.sin(boxes[named, YAW])) > 0.7)).any())


@dataclass(frozen=True)
class Judge:
    vocabulary: Vocabulary
    traits: Mapping[str, Traits]
    refine: bool
    completing: bool
    minds_habits: bool
    """Whether a TV that no sofa faces, and the like, could change which draw is kept."""

    def __call__(self, job: Job, space: Space, layout: Layout) -> Draw:
        """The score is the importance of the new pieces that stand well, less that of those lost or ill placed."""
        plan, wanted = job.plan, job.brief.wanted
        names = [piece.category for piece in plan.objects] + layout.categories
        boxes, traits = np.concatenate([plan.boxes, layout.boxes]), trait_table(self.traits[name] for name in names)
        mended, new = None, np.arange(len(boxes)) >= len(plan.objects)
        rows = [
            row if row is None else row + len(plan.objects) for row in matched(wanted, layout.categories, layout.boxes)
        ]
        wishes = self._wishes(job, layout, names, boxes, rows)
        if self.refine:
            mended = mend(space, boxes, traits, ~new, drop_blocked=True, onto_walls=bool(job.graph), wishes=wishes)
            # A node stays even where it overlaps. A wish that does not fit is left out, and named.
            left_out = mended.stuck & np.isin(np.arange(len(boxes)), [row for row in rows if row is not None])
            mended = replace(mended, kept=mended.kept & ~left_out, stuck=mended.stuck & ~left_out)
            kept, doors, stuck = mended.kept, int(mended.blocked_doors.sum()), int(mended.stuck.sum())
            good = kept & ~mended.blocked & (np.linalg.norm((mended.boxes - boxes)[:, :2], axis=1) < 1.0)
            if self.minds_habits:
                good[kept] &= ~out_of_place(mended.boxes[kept], traits[kept], seats=not wishes)
        else:
            misplaced, colliding = faults(space, boxes, traits)
            kept, doors, stuck, good = np.ones(len(boxes), dtype=bool), 0, 0, ~misplaced & ~colliding.any(axis=1)
        roles = {self.traits[name].role for name, stays in zip(names, kept, strict=True) if stays}
        lacks = [f"no {role} was found that fits this floor" for role in self._essentials(job) if role not in roles]
        lacks += [NOTHING] * (job.brief.more == 1 and not (kept & new).any())
        why = "the other pieces, the doors and the ways to them leave no free place that large"
        missed = [
            f"could not fit the wished {described(w)}: {why}"
            for w, row in zip(wanted, rows, strict=True)
            if row is None or not kept[row]
        ]
        unmet, crosswise = 0, bool(wishes and job.floorless and _is_crosswise(wishes.links, boxes, traits))
        if wishes:
            open_links = wishes.links[new[wishes.links[:, ::2]].any(axis=1)]
            unmet = int((~holding(open_links, mended.boxes if mended else boxes)).sum())
        # In completion, the piece that is missed is worth having even where it stands a little badly.
        worth = np.where(good, 1.0, np.where(kept & self.completing, 0.5, -1.0))
        score = traits["importance"] @ worth - 5 * len(lacks) - 8 * len(missed) - 3 * doors - 4 * unmet - 10 * stuck
        sound, fails = bool(good[new].all() and not doors), bool(unmet or stuck)
        return Draw(plan, layout, space, mended, float(score - crosswise), sound, (*lacks, *missed), fails, crosswise)

    def _essentials(self, job: Job) -> list[str]:
        """Those that the method is free to add."""
        if job.brief.more is not None:
            return []
        allowed = {traits.role for name, traits in self.vocabulary.traits.items() if name not in job.brief.without}
        return [
            role for role in self.vocabulary.room_types[job.plan.room.type or UNTYPED].essentials if role in allowed
        ]

    def _wishes(
        self, job: Job, layout: Layout, names: list[str], boxes: np.ndarray, rows: list[int | None]
    ) -> Wishes | None:
        if not (job.graph or rows):
            return None
        known = [piece.id for piece in job.plan.objects] + list(layout.ids or [None] * len(layout.categories))
        ids = [name or f"\0{row}" for row, name in enumerate(known)]
        wished = {ids[row]: wish for wish, row in zip(job.brief.wanted, rows, strict=True) if row is not None}
        return Wishes.of(
            ids,
            names,
            boxes,
            job.graph.relations if job.graph else (),
            required={*wished, *(node.id for node in (job.graph.objects if job.graph else ()))},
            exact={*job.sizes, *(name for name, wish in wished.items() if wish.size)},
            urgent=job.new_relations,
            vocabulary=self.vocabulary,
        )
