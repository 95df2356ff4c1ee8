from scenekit.contract import MethodContract


class TestScatter(MethodContract):
    method_name = "scatter"
