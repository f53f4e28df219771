"""Lag, read from the broker."""

import typer

commands = typer.Typer()
