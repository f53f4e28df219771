"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Settings, in TOML.")]
Data = Annotated[Path, typer.Option("--data", metavar="DIR", help="The data folder.")]
Broker = Annotated[
    str | None, typer.Option("--broker", metavar="HOST:PORT", help="A Kafka bootstrap server.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON.")]
