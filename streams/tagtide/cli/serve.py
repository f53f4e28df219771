"""The worker."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.options import Broker, Config, Data

if TYPE_CHECKING:
    from tagtide.service import Node
    from tagtide.settings import Settings
    from tagtide_core.engine import Engine

commands = typer.Typer()

Host = Annotated[
    str | None,
    typer.Option(
        "--host",
        metavar="ADDRESS",
        help="Listen here, not on 127.0.0.1. Needs a token in TAGTIDE_HTTP__TOKEN.",
    ),
]
Port = Annotated[int | None, typer.Option("--port", metavar="N", help="Listen here, not on 8080.")]


@commands.command()
def serve(
    data: Data = Path("tagtide-data"),
    broker: Broker = None,
    host: Host = None,
    port: Port = None,
    config: Config = None,
) -> None:
    """Run a worker and its HTTP API: on Kafka with --broker, else embedded."""
    from tagtide.settings import load_settings

    settings = load_settings(config, kafka={"broker": broker}, http={"host": host, "port": port})

    import uvloop

    from tagtide import http
    from tagtide.service.logs import configure_logs
    from tagtide_core.engine import Engine

    configure_logs(settings.service)
    with http.listen(settings.http) as listener, Engine(data, settings.model) as engine:

        async def run() -> None:
            await http.serve(_node(engine, settings), listener)

        uvloop.run(run())


def _node(engine: "Engine", settings: "Settings") -> "Node":
    if settings.kafka.broker:
        from tagtide.worker import KafkaNode

        return KafkaNode(engine, settings)
    from tagtide.service import EmbeddedNode

    return EmbeddedNode(engine, settings)
