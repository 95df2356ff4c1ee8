"""The `view` command."""

import signal
import threading
import webbrowser
from contextlib import suppress
from typing import Any

import click

import scenekit_studio


@click.command()
@click.argument("scenes", required=False)
@click.option("--method", "methods", metavar="RUN", multiple=True, help="A run folder to offer too.")
@click.option("--shapes", metavar="RUN|MODELS", multiple=True, help="A shape run, or a library, to offer too.")
@click.option("--out", "-o", metavar="FILE", help="What Save writes.  [default: a new file here]")
@click.option("--host", default="127.0.0.1", help="Another address lets other machines in, with no password.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080)
@click.option("--browser/--no-browser", default=True, help="Open the page.")
def view(browser: bool, **options: Any) -> None:
    """Look at SCENES and edit them in the browser. With none, start from a furnished room."""
    with suppress(KeyboardInterrupt), scenekit_studio.view(**options) as studio:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.echo(f"The studio is at {studio.url}; Ctrl-C stops it")
        if browser:
            threading.Thread(target=webbrowser.open, args=[studio.url], daemon=True).start()
        while not threading.Event().wait(1):
            pass
