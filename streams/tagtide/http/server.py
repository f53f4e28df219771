"""Run a node and its HTTP server together, and stop them in order."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn

from tagtide.http.app import create_app
from tagtide.http.listener import Listener
from tagtide.http.protocol import BoundedHeads
from tagtide.service import Node
from tagtide.service.tasks import first_failure

log = logging.getLogger(__name__)

DRAIN_SECONDS = 5
# Longer than the usual load balancer's 60, so that it is the one to close an idle connection.
KEEP_ALIVE_SECONDS = 75
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


async def serve(node: Node, listener: Listener, *companions: Coroutine[Any, Any, None]) -> None:
    """Serve until SIGINT or SIGTERM. A second signal ends the process at once."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def on_signal() -> None:
        stop.set()
        for number in STOP_SIGNALS:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)

    for number in STOP_SIGNALS:
        loop.add_signal_handler(number, on_signal)
    async with serving(node, listener), first_failure() as group:
        # A full collection would walk numba's objects, and stall every request for 0.1 s.
        gc.freeze()
        tasks = [group.create_task(companion) for companion in companions]
        await stop.wait()
        for task in tasks:
            task.cancel()


@asynccontextmanager
async def serving(node: Node, listener: Listener) -> AsyncIterator[None]:
    """Serve while the block runs. If the node fails, the block is cancelled and that is raised."""
    server = _Server(
        uvicorn.Config(
            create_app(node),
            http=BoundedHeads,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
    )
    async with first_failure() as group:
        working = group.create_task(node.run())
        answering = asyncio.create_task(server.serve([listener.socket]))
        log.info("listening", extra={"url": listener.url, "mode": node.mode})
        try:
            yield
        finally:
            # Requests under way still need the node, so it stops last.
            log.info("stopping")
            node.feed.end("the worker is stopping")
            server.should_exit = True
            await answering
            working.cancel()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `serve` handles them
