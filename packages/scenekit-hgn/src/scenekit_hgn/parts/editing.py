"""Editing a piece's shape: a new code, or a part resized by optimising the shape's latent."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from scenekit.errors import SceneKitError, quoted
from scenekit.furniture.palettes import palette_for
from scenekit.geometry import oriented
from scenekit.geometry.meshes import Mesh
from scenekit.layout import Edits
from scenekit.part_trees import box_fields, named_parts, parent_part, part_boxes
from scenekit.scene import Part, Piece, Scene, Shape
from scenekit.structure.edges import TRANSLATION
from scenekit_hgn.editing import optimised
from scenekit_hgn.parts.shaping import Order, Shaper, with_new_shapes
from scenekit_hgn.parts.trees import ObjectBatch, in_metres


def edited_shapes(
    shaper: Shaper, scene: Scene, edits: Edits, rng: np.random.Generator
) -> tuple[Scene, dict[str, np.ndarray]]:
    """The scene with new shapes, and the new sizes of pieces whose parts changed them. Equal pieces change together."""
    ids, meshes = [piece.id for piece in scene.objects], dict(scene.meshes)
    palette = palette_for(scene, rng)
    sizes: dict[str, np.ndarray] = {}
    for name, other in edits.shapes.items():
        order = _order(shaper, scene, ids.index(name))
        code = shaper.draw([order], rng)[0] if other is None else shaper.code_of(scene, ids.index(other))
        if code is None or (other and _order(shaper, scene, ids.index(other)).category != order.category):
            raise SceneKitError(
                f"{name} cannot take the shape of {other}: that is no {order.category} that the weights know"
            )
        (shape,) = shaper.build([order], code[None], palette, meshes)
        scene = with_new_shapes(scene, dict.fromkeys(_equals(scene, scene.objects[ids.index(name)]), shape), meshes)
    for name, wanted in edits.parts.items():
        piece, order = scene.objects[ids.index(name)], _order(shaper, scene, ids.index(name))
        if not piece.shape or not shaper.objects.vocabulary.covers(order.category, piece.shape.parts):
            raise SceneKitError(f"{quoted(name)} has parts that the weights do not know; give it a new shape first")
        root = _resized(
            shaper, order.category, piece.shape.parts, np.divide(piece.size, piece.shape.parts.size), wanted, meshes
        )
        equals = _equals(scene, piece)
        scene = with_new_shapes(scene, dict.fromkeys(equals, Shape(backend=piece.shape.backend, parts=root)), meshes)
        sizes |= dict.fromkeys(equals, np.array(root.size))
    return scene, sizes


def _order(shaper: Shaper, scene: Scene, index: int) -> Order:
    if order := shaper.order(scene, index):
        return order
    raise SceneKitError(f"the weights have not learned the shapes of {quoted(scene.objects[index].category)}")


def _equals(scene: Scene, piece: Piece) -> list[str]:
    own = Order(piece.category, piece.size)
    return [p.id for p in scene.objects if own.is_like(Order(p.category, p.size)) and not p.locked]


def _resized(
    shaper: Shaper,
    category: str,
    root: Part,
    stretch: np.ndarray,
    wanted: Mapping[str, np.ndarray],
    meshes: dict[str, Mesh],
) -> Part:
    """The tree with the named parts at the wanted sizes, its symmetries kept, and parts that touched still touching.

    The latent is the piece's geometry code and each node's own feature. Leaves keep their meshes, stretched.
    """
    objects = shaper.objects
    tree = objects.tree(category, root, meshes)
    batch = ObjectBatch.of([replace(tree, size=tree.size * stretch)], objects.device)
    code, condition = objects.encode(batch)
    features = objects.decoder.follow(batch, code, condition)[0]
    true = in_metres(batch.boxes, batch.size)
    offset = batch.boxes - objects.decoder.boxes(features)

    def decoded(latent: Tensor) -> Tensor:
        boxes = in_metres(objects.decoder.boxes(latent) + offset, batch.size)
        return torch.cat([boxes[:, :6], true[:, 6:]], dim=1)

    parts, node_of = dict(named_parts(root)), {id(part): node for node, part in enumerate(tree.parts)}
    aims = [
        ([node_of[id(leaf)] for leaf in parts[path].leaves()], true.new_tensor(size / (parts[path].size * stretch)))
        for path, size in wanted.items()
    ]
    first, second = batch.contacts.T

    def apart(boxes: Tensor) -> Tensor:
        return (boxes[first, :3] - boxes[second, :3]).abs() - (boxes[first, 3:6] + boxes[second, 3:6]) / 2

    # Two parts meet across the axis on which they overlap least.
    meeting, contact = apart(true).max(dim=1, keepdim=True)
    twins = batch.edges[batch.leaf[batch.edges[:, :2]].all(dim=1) & batch.edges[:, 2 + TRANSLATION :].any(dim=1), :2].T

    def objective(latent: Tensor) -> Tensor:
        boxes = decoded(latent)
        growth = (boxes - true)[:, 3:6]
        loss = 3 * (growth[twins[0]] - growth[twins[1]]).square().sum()
        loss = loss + 10 * (apart(boxes).gather(1, contact) - meeting).square().sum()
        loss = loss + 10 * (apart(boxes) - apart(true).clamp(min=0)).relu().square().sum()
        for leaves, ratio in aims:
            old, new = true[leaves], boxes[leaves]
            spread = (new[:, :3] - new[:, :3].mean(0)) - ratio * (old[:, :3] - old[:, :3].mean(0))
            loss = loss + 30 * ((new[:, 3:6] - ratio * old[:, 3:6]).square().sum() + spread.square().sum())
        change = (boxes - true)[batch.leaf]
        return (
            loss + 0.03 * change[:, :3].square().sum() + 0.03 * (change[:, 3:6].square() / true[batch.leaf, 3:6]).sum()
        )

    boxes = decoded(optimised(features, objective, nearness=1e-6, steps=500)).double().cpu().numpy()
    low, high = oriented.bounds(boxes[batch.leaf.cpu().numpy()])
    boxes[:, :3] -= (low.min(axis=0) + high.max(axis=0)) / 2

    def rebuilt(part: Part) -> Part:
        if part.children:
            return parent_part(part.label, [rebuilt(child) for child in part.children]).model_copy(
                update={"edges": part.edges}
            )
        box, fields = boxes[node_of[id(part)]], dict(part)
        if part.mesh:
            mesh = Mesh(meshes[part.mesh].vertices * box[3:6] / part_boxes([part])[0, 3:6], meshes[part.mesh].faces)
            meshes[mesh.key], fields["mesh"] = mesh, mesh.key
        return Part.model_validate(fields | box_fields(box))

    return rebuilt(root)
