"""A viser server that only its own page can talk to."""

import asyncio
import io
from contextlib import redirect_stdout, suppress
from ipaddress import ip_address
from socket import AF_INET, AF_INET6, create_server
from typing import Any
from urllib.parse import urlsplit

import viser

from scenekit import SceneKitError


class Server(viser.ViserServer):
    """Any website may open a WebSocket to 127.0.0.1, and viser would hand it the scene; so origins are checked here."""

    def __init__(self, host: str, port: int) -> None:
        try:
            # viser waits for ever on an address that it cannot bind.
            create_server((host, 0), family=AF_INET6 if ":" in host else AF_INET).close()
        except OSError as error:
            raise SceneKitError(f"--host {host}: cannot listen there: {error.strerror}") from None
        with redirect_stdout(io.StringIO()):
            super().__init__(host, port, label="scenekit", verbose=False)
        sockets = self._websock_server

        async def admit(client: Any) -> None:
            await self._admit(sockets._live_connections[client.client_id])

        sockets.on_client_connect(admit)
        for early in list(sockets._live_connections.values()):
            asyncio.run_coroutine_threadsafe(self._admit(early), self.get_event_loop()).result()
        self.gui.configure_theme(control_width="large", show_share_button=False, show_logo=False)
        self.gui.main_panel.dock_right()

    async def _admit(self, connection: Any) -> None:
        headers = connection.request.headers
        if not is_own_page(headers.get("Origin"), headers.get("Host", ""), self.get_host()):
            connection.transport.abort()
            await connection.wait_closed()

    def request_share_url(self, verbose: bool = True) -> None:
        """Rooms never go through viser's public relay."""

    def stop(self) -> None:
        with redirect_stdout(io.StringIO()):
            super().stop()


def is_own_page(origin: str | None, host: str, listening_on: str) -> bool:
    """A browser always sends the origin. On loopback the name must be loopback's too, or DNS could be rebound."""
    if origin is not None and urlsplit(origin).netloc != host:
        return False
    return _is_loopback(urlsplit(f"//{host}").hostname or "") or not _is_loopback(listening_on)


def _is_loopback(name: str) -> bool:
    with suppress(ValueError):
        return ip_address(name).is_loopback
    return name == "localhost"
