"""A room from a graph, and an edit through the graph."""

import scenekit
from scenekit import Graph, Node

nodes = (Node(id="bed", category="double_bed"), Node(id="wardrobe", category="wardrobe"))
room = scenekit.generate(floor="5x4", graph=Graph(objects=nodes, relations=(("wardrobe", "left_of", "bed"),)))[0]
changed = scenekit.edit_graph(room, Graph(objects=nodes, relations=(("wardrobe", "right_of", "bed"),)))
print(room.boxes[:, 0], changed.boxes[:, 0])
