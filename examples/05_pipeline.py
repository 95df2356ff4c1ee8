"""Rooms on demand for a data loader: as arrays, and as meshes."""

from itertools import islice

import scenekit

method = scenekit.load_method()
rooms = scenekit.generate_stream(method, floor="6x4.5", room_type="living_room", n=10**9)
for _ in range(2):
    batch = scenekit.to_arrays(list(islice(rooms, 8)), list(method.vocabulary.categories))
    print(batch.boxes.shape, batch.present.sum(axis=1))
print(next(rooms).to_trimesh().to_mesh().sample(2048).shape)
