"""Settings fitted to a platform's own data."""

import typer

commands = typer.Typer()
