"""Furnish a bedroom, and write it as a model and as a picture."""

import scenekit

room = scenekit.generate(floor="4x3.5", room_type="bedroom", seed=1)[0]
print(room)
print(room.save("room.glb"), room.save("room.png"))
