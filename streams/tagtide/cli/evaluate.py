"""Offline evaluation."""

import typer

commands = typer.Typer()
