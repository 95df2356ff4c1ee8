"""`python -m scenekit`."""

from scenekit.cli import main

main(prog_name="scenekit")
