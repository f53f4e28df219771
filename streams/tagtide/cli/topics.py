"""Commands that read the output topics."""

import typer

commands = typer.Typer()
