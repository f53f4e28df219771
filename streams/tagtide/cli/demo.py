"""The demo."""

import typer

from tagtide.cli.options import Config
from tagtide.cli.serve import Port

commands = typer.Typer()


@commands.command()
def demo(port: Port = None, config: Config = None) -> None:
    """Run a synthetic community, live, with its dashboard. It keeps nothing."""
    from tagtide.settings import load_settings

    shown_as = {"demo": True, "label": "Synthetic community"}
    settings = load_settings(config, http={"port": port, **shown_as})
    typer.echo(
        "Starting. The first start compiles Tagtide's kernels, which takes a minute or two; "
        "later ones take seconds.",
        err=True,
    )

    from tagtide.demo.run import run_demo

    run_demo(settings)
