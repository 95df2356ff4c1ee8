"""One more piece in each of many rooms: drawn in growing batches until a draw fits and leaves the walkways."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from scenekit.geometry import boxes as bx
from scenekit.nn import Sampler
from scenekit.nn.placing import Placed, Steps
from scenekit.nn.placing.placement import Placement
from scenekit.traits import TraitTable
from scenekit_anchor.config import Config
from scenekit_anchor.examples import images
from scenekit_anchor.site import Fit, Site
from scenekit_anchor.walkways import WalkGrid

ROUNDS = ((1, 1, 1.0, False, 0.0), (2, 3, 1.1, True, 0.05), (5, 4, 1.3, True, 0.15), (6, 4, 1.4, False, 0.3))
"""For each round: anchors, boxes for each, the anchors' boldness, whether the first size is kept, and the flaw that
is let pass.

Were sizes free at once, small furniture would win every contest.
"""
_WALK_TRIES = 3
_GIVES_UP = 6
"""After so many draws that would cut a walkway, a piece that nobody asked for is left out."""
_TOLERATED = 0.45
"""A piece that nobody asked for is left out rather than placed with greater flaws."""
_NO_WAY = 50.0
MIRRORED = 3
"""The class of a twin that is both turned and reflected."""

Penalty = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""For draws' steps and boxes, more flaws."""


@dataclass(frozen=True)
class Turn:
    """The piece that each of some rooms is to get."""

    rooms: Int[np.ndarray, " steps"]
    steps: Steps
    traits: TraitTable
    sizes: Float[np.ndarray, "steps 3"]
    """NaN for any."""
    asked_for: Bool[np.ndarray, " steps"]
    awaits_seats: Bool[np.ndarray, " steps"]
    has_partner: Bool[np.ndarray, " steps"]
    """A seat, with another of its kind still to come."""
    partner_of: Int[np.ndarray, "steps 2"]
    """For the second of a pair: the nodes of the first and of their table. Otherwise -1."""
    quantiles: Tensor | None
    penalty: Penalty | None


class Drawing:
    """After `run`, `boxes` and `labels` hold each step's piece, and `done` says which have one."""

    def __init__(self, placement: Placement, config: Config, turn: Turn, rngs: Sequence[np.random.Generator]) -> None:
        self.placement, self.config, self.turn, self.rngs = placement, config, turn, rngs
        count = len(turn.rooms)
        self.boxes, self.labels = np.zeros((count, 7)), np.zeros((count, 4), dtype=int)
        self.done, self.flaws = np.zeros(count, dtype=bool), np.full(count, np.inf)
        self.cut_off = np.zeros(count, dtype=int)
        self.paired, self.forced = np.zeros((2, count), dtype=bool)
        self.nodes = turn.steps.boxes.cpu().numpy().astype(float)

    def draw(
        self, some: np.ndarray, draws: int, fan: int, boldness: float, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Boxes, and for each its anchor, twin, symmetry and links."""
        steps, first = self.turn.steps, len(some) == len(self.done) and draws * fan == 1
        index = torch.from_numpy(some).to(steps.category).repeat_interleave(draws)
        quantiles = {"anchor": self.turn.quantiles} if first and self.turn.quantiles is not None else None
        given = {"size": steps.state.new_tensor(sizes[some]).log()}
        rngs = [self.rngs[room] for room in self.turn.rooms[some]]
        plain = ("size", "anchor") if quantiles else ("size",)
        temperature = boldness * self.config.temperature
        anchors = Sampler(rngs, draws, temperature, given, plain, quantiles)
        more = (fan, Sampler(rngs, draws * fan, 0.8 * self.config.temperature, given, plain)) if fan > 1 else None
        placed = self.placement(steps if first else steps.rows(index), anchors, more)
        boxes, exact = placed.boxes.double().cpu().numpy(), self.turn.sizes[some.repeat(draws * fan)]
        boxes[:, 3:6] = np.where(np.isnan(exact), boxes[:, 3:6], exact)
        return boxes, torch.stack([getattr(placed, field.name) for field in fields(Placed)[1:]], dim=1).cpu().numpy()

    def run(self, site: Site | None, grid: WalkGrid | None) -> "Drawing":
        turn, every = self.turn, np.arange(len(self.done))
        first, first_labels = self.draw(every, 1, 1, 1.0, turn.sizes)
        self.boxes[:], self.labels[:] = first, first_labels
        if site is None:
            self.done[:] = True
            return self
        self.first, self.first_anchor = first, first_labels[:, 0]
        if len(seconds := np.flatnonzero((turn.partner_of[:, 0] >= 0) & np.isnan(turn.sizes[:, 0]))):
            twin, table = turn.partner_of[seconds].T
            mirrored = images(self.nodes[seconds, table], self.nodes[seconds, twin]).reshape(-1, 7)
            labels = np.column_stack([table, twin, np.full(len(twin), MIRRORED), np.ones_like(twin)]).repeat(3, axis=0)
            self._take(site, grid, seconds, 3, mirrored, labels, -1, nudge=False)
            self.paired[:] = self.done
        for index, (draws, fan, boldness, same_size, _) in enumerate(ROUNDS):
            if not len(some := np.flatnonzero(~self.done & ((self.cut_off < _GIVES_UP) | turn.asked_for))):
                break
            drawn = (
                self.draw(some, draws, fan, boldness, first[:, 3:6] if same_size else turn.sizes)
                if index
                else (first[some], first_labels[some])
            )
            self._take(site, grid, some, draws * fan, *drawn, index, self.config.nudge)
        # What is left takes its least flawed draw, if that is tolerable or the piece was asked for.
        some = np.flatnonzero(~self.done & ((self.flaws < _TOLERATED) | turn.asked_for))
        self.forced[some] = turn.asked_for[some]
        self.done[some] = (
            grid.admit(turn.rooms[some], self.boxes[some], turn.traits[some], turn.asked_for[some]) if grid else True
        )
        return self

    def _take(
        self,
        site: Site,
        grid: WalkGrid | None,
        some: np.ndarray,
        draws: int,
        boxes: np.ndarray,
        labels: np.ndarray,
        round_: int,
        nudge: bool,
    ) -> None:
        """Take each step's first draw that has no flaw and leaves the walkways; or remember its best."""
        turn, step = self.turn, some.repeat(draws)
        fit = site.fit(turn.rooms[step], boxes, turn.traits[step], turn.awaits_seats[step], nudge)
        flaws = fit.flaws + (turn.penalty(step, fit.boxes) if turn.penalty else 0)
        flaws = (flaws - 0.2).clip(0) if round_ < 0 else flaws + self._strays(site, step, fit, labels[:, 0], round_)
        flaws, starts = np.where(fit.possible, flaws, np.inf).reshape(-1, draws), draws * np.arange(len(some))
        for _ in range(_WALK_TRIES):
            pick = starts + flaws.argmin(axis=1)
            if not (ready := (flaws.ravel()[pick] <= ROUNDS[max(round_, 0)][-1]) & ~self.done[some]).any():
                break
            own, pick = some[ready], pick[ready]
            good = (
                grid.admit(turn.rooms[own], fit.boxes[pick], turn.traits[own], seated=turn.awaits_seats[own])
                if grid
                else np.ones(len(own), dtype=bool)
            )
            self.boxes[own[good]], self.labels[own[good]], self.done[own[good]] = (
                fit.boxes[pick[good]],
                labels[pick[good]],
                True,
            )
            flaws.ravel()[pick[~good]] = _NO_WAY
            self.cut_off[own[~good]] += 1
        pick = starts + flaws.argmin(axis=1)
        better = ~self.done[some] & (flaws.ravel()[pick] < self.flaws[some])
        own, pick = some[better], pick[better]
        self.boxes[own], self.labels[own], self.flaws[own] = fit.boxes[pick], labels[pick], flaws.ravel()[pick]

    def _strays(self, site: Site, step: np.ndarray, fit: Fit, anchor: np.ndarray, round_: int) -> np.ndarray:
        """Bolder draws must still do what the first one meant: stand by its leader, or on a wall if its kind does."""
        turn, traits, boxes = self.turn, self.turn.traits[step], fit.boxes
        flaws = 0.5 * (traits["needs_wall"] & ~fit.backed) * (round_ > 0)
        leaders = self.nodes[step, self.first_anchor[step]]
        follows = (leaders[:, bx.DEPTH] > 0) & (traits["importance"] > 0.4)
        if round_ > 0 and follows.any():
            apart = bx.penetrations(self.first[step], leaders).clip(max=0) - bx.penetrations(boxes, leaders)
            flaws += 0.5 * (follows & (apart > 0.2))
        tables = self.nodes[step, anchor]
        seats = np.flatnonzero(
            traits["tucks_under"] & (traits["importance"] > 0.4) & (tables[:, bx.DEPTH] > 0) & fit.possible
        )
        # A lounge chair may stand as it was first drawn, but a dining chair always faces its table.
        if len(held := seats[follows[seats] & ((round_ > 0) | (traits["importance"][seats] > 0.5))]):
            flaws[held] += 0.5 * (bx.penetrations(bx.strips_ahead(boxes[held], 0.4, 0.1), tables[held]) <= 0)
        firsts = seats[turn.has_partner[step[seats]] & (flaws[seats] == 0)]
        if len(firsts):
            # A pair is one decision: the first needs a place for the second.
            own, mirrored = step[firsts].repeat(3), images(tables[firsts], boxes[firsts])
            free = site.fit(
                turn.rooms[own], mirrored.reshape(-1, 7), turn.traits[own], turn.awaits_seats[own], False
            ).possible
            free = free.reshape(-1, 3) & (bx.penetrations(boxes[firsts, None], mirrored) <= 0)
            flaws[firsts] += 0.35 * ~free.any(axis=1)
        return flaws
