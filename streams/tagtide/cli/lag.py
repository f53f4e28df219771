"""Lag, read from the broker."""

from typing import TYPE_CHECKING, Any

import typer

from tagtide.cli.options import AsJson, Broker, Config

if TYPE_CHECKING:
    from tagtide.kafka import Lag

commands = typer.Typer()


@commands.command()
def lag(broker: Broker = None, as_json: AsJson = False, config: Config = None) -> None:
    """Show how far behind each stage is. All zero means at rest."""
    import asyncio
    import json

    from tagtide.kafka import read_lag
    from tagtide.settings import load_settings

    found = asyncio.run(read_lag(load_settings(config, kafka={"broker": broker}).kafka))
    print(json.dumps(_as_json(found)) if as_json else _as_text(found))


def _as_json(found: "Lag") -> dict[str, Any]:
    from msgspec.structs import asdict

    return {
        "inputs": found.inputs,
        "unapplied": found.unapplied,
        "unpublished": found.unpublished,
        "at_rest": found.at_rest,
        "workers": found.workers,
        "partitions": [asdict(each) | {"lag": each.lag} for each in found.partitions],
        "facts_end": found.facts_end,
        "shards": [asdict(each) for each in found.shards],
    }


def _as_text(found: "Lag") -> str:
    rows = [("Inputs not yet in the facts log", found.inputs)]
    rows += [(f"  {p.topic} [{p.partition}]", p.lag) for p in found.partitions if p.lag]
    rows += [
        ("Facts not yet applied", found.unapplied),
        ("Facts whose lists are not yet published", found.unpublished),
        ("Workers", found.workers),
    ]
    width = max(len(label) for label, _ in rows)
    lines = [f"{label:<{width}} {count:>12,}" for label, count in rows]
    return "\n".join([*lines, "At rest."] if found.at_rest else lines)
