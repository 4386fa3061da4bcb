"""The `hazecli` program."""

from typing import Annotated

import typer

from hazecli import __version__
from hazecli.cli.bench import bench
from hazecli.cli.enhance import enhance
from hazecli.cli.export import export
from hazecli.cli.polar import polar
from hazecli.cli.score import score
from hazecli.cli.simulate import simulate
from hazecli.cli.terminal import reporting_errors
from hazecli.cli.train import train

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def show_version(asked: bool) -> None:
    if asked:
        print(f"hazecli {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=show_version, help="Show the version.")] = False,
) -> None:
    """Restore hazy, dark and night-haze photos and polarization-camera frames."""


for command in (enhance, polar, export, score, bench, train, simulate):
    app.command()(reporting_errors(command))
