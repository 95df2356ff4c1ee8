"""Move a piece, see what that spoils, and furnish the room again round it."""

import scenekit

room = scenekit.generate(floor="5x4", room_type="bedroom", want="double_bed")[0]
moved = scenekit.edit(room, move={"double_bed-1": (0.3, 0)}, lock={"double_bed-1": True}, follow=False)
print("at fault:", sorted(scenekit.check(moved).invalid))
print(scenekit.generate(floor=moved, seed=2)[0].save("round-the-bed.svg"))
