"""The worker."""

import typer

commands = typer.Typer()
