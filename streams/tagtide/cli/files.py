"""Commands that load and read data."""

import typer

commands = typer.Typer()
