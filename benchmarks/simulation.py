"""How many rooms stand still in MuJoCo for two seconds.

python benchmarks/simulation.py SCENES [BACKEND]
"""

import sys
import tempfile
from pathlib import Path

import mujoco
import numpy as np

import scenekit


def furthest_move(room, path):
    model = mujoco.MjModel.from_xml_path(str(room.save(path)))
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    start = data.xpos.copy()
    mujoco.mj_step(model, data, round(2 / model.opt.timestep))
    return np.linalg.norm(data.xpos - start, axis=1).max()


def main(source, backend=None):
    with tempfile.TemporaryDirectory() as folder:
        rooms = (scenekit.with_shapes(room, backend) for room in scenekit.stream(source))
        moves = np.array([furthest_move(room, Path(folder, "room.xml")) for room in rooms])
    print(f"{(moves < 0.01).mean():.0%} of {len(moves)} rooms move under 1 cm; the most is {100 * moves.max():.1f} cm")


if __name__ == "__main__":
    main(*sys.argv[1:])
