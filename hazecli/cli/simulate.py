"""hazecli simulate"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from hazecli.cli import arguments as shared
from hazecli.cli.terminal import FAILED, progress_bar, say
from hazecli.options import PolarOptions, parse_size
from hazecli.tasks import task_name

TASK_HELP = (
    "id, llie or nhie degrade clean photos. polar adds darkness and noise to clean polarization frames, and polar-fog "
    "fog as well. bursts averages each folder of still frames into their target. depth writes a depth map of each "
    "photo instead of pairs, for --depth."
)


def simulate(
    inputs: shared.Inputs,
    task: Annotated[str, Option(metavar="NAME", help=TASK_HELP)],
    output: shared.Output = Path("simulated"),
    seed: Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same pairs.")] = 0,
    count: Annotated[int, Option(min=1, metavar="N", help="Pairs from each input or burst.")] = 1,
    depth: shared.DepthMaps = None,
    sensor: shared.Sensor = "auto",
    black_level: shared.BlackLevel = 0.0,
    raw_size: shared.RawSize = None,
    pixel_format: shared.PixelFormat = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write pairs of degraded and clean pictures, in DIR/input and DIR/target. Subfolders are read too."""
    from hazecli.training import simulate as simulating

    size = parse_size(raw_size) if raw_size else None
    frames = PolarOptions(sensor=sensor, black_level=black_level, raw_size=size, pixel_format=pixel_format)
    how, errors = simulating.Simulation(task_name(task, simulating.SIMULATIONS), seed, count, depth, frames), []
    with progress_bar() as bar:
        for error in bar.track(simulating.simulate(inputs, output, how, overwrite), description=""):
            errors.append(error is not None)
            if error:
                say(error, "red")
    made = "Depth maps" if how.task == "depth" else "Pairs"
    say(f"{made} from {errors.count(False)} of {len(errors)} inputs are in {output}", "bold")
    if any(errors):
        raise typer.Exit(FAILED)
