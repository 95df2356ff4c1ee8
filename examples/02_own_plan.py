"""A plan with a door and a window, a wish list, and a page of options."""

import scenekit

plan = scenekit.read_plan("420x380cm", doors=["south:0.2"], windows=["east"])
options = scenekit.generate(floor=plan, want=["double_bed=1.6x2.05", "desk"], without=["tv_stand"], n=3)
print(*scenekit.save(options, "options.html"))
