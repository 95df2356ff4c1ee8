"""The controls. Each tab builds its own when it is made, and `refresh` brings them up to date."""

from scenekit_studio.tabs.furnish import FurnishTab
from scenekit_studio.tabs.graph import GraphTab
from scenekit_studio.tabs.look import LookTab
from scenekit_studio.tabs.piece import PieceTab
from scenekit_studio.tabs.plan import PlanTab

TABS = {"Furnish": FurnishTab, "Plan": PlanTab, "Piece": PieceTab, "Graph": GraphTab, "Look": LookTab}
