"""hazecli train"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hazecli.cli import arguments as shared
from hazecli.cli.terminal import progress_bar, say
from hazecli.extras import require
from hazecli.options import Hardware
from hazecli.tasks import ALIASES, CHOICES

if TYPE_CHECKING:
    from hazecli.training.loop import Update
    from hazecli.training.recipe import Source

Folders = list[Path] | None
TaskFolders = list[str] | None
RunFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="For the checkpoint and the model.")]


def parse_source(kind: str, text: str) -> Source:
    """From "TASK=DIR" or "DIR"."""
    from hazecli.training.recipe import Source

    name, _, folder = text.partition("=")
    task = ALIASES.get(name, name)
    return Source(kind, folder, task) if folder and task in CHOICES else Source(kind, text)


def train(
    output: RunFolder = Path("trained"),
    recipe: Annotated[
        str, Option(metavar="NAME|FILE", help="photo, photo-paper, polar, polar-paper, or TOML.")
    ] = "photo",
    clean: Annotated[Folders, Option(metavar="DIR", help="Clean photos to degrade; repeatable.")] = None,
    depth: shared.DepthMaps = None,
    pairs: Annotated[TaskFolders, Option(metavar="[TASK=]DIR", help="Real pairs in input/ and target/.")] = None,
    unpaired: Annotated[
        TaskFolders, Option(metavar="TASK=DIR", help="Real photos with no truth; the task none is for good ones.")
    ] = None,
    polar: Annotated[Folders, Option(metavar="DIR", help="Clean polarization frames, for a polar recipe.")] = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="Where the recipe's own source folders are.")] = None,
    start: Annotated[str | None, Option("--from", metavar="default|PATH", help="Fine-tune this model.")] = None,
    chain: Annotated[bool, Option("--chain", help="Run each step of the recipe's chain in turn.")] = False,
    minutes: Annotated[float | None, Option(min=0.001, metavar="N", help="Time limit, resumptions included.")] = None,
    steps: Annotated[int | None, Option(min=1, metavar="N", help="In place of the recipe's length.")] = None,
    batch: Annotated[int | None, Option(min=1, metavar="N", help="Samples a step.")] = None,
    learning_rate: Annotated[float | None, Option(metavar="X", help="With --from, a fifth of the recipe's.")] = None,
    seed: Annotated[int | None, Option(min=0, metavar="N")] = None,
    tnl: Annotated[bool, Option(help="--no-tnl is the paper's ablation with one node for all tasks.")] = True,
    mrfe: Annotated[bool, Option(help="--no-mrfe is its ablation without the MRFE blocks.")] = True,
    bfloat16: Annotated[bool, Option("--bfloat16", help="Mixed precision, for hardware that has it.")] = False,
    device: shared.Device = "auto",
    workers: Annotated[int | None, Option(min=0, metavar="N", help="Processes that make batches.")] = None,
) -> None:
    """Train a model, and export it to DIR/model for --model. The same command resumes a stopped run."""
    for module in ("onnxscript", "hazecli.training.run"):
        require(module, "train", "training")
    from hazecli.training import run
    from hazecli.training.plan import TrainingOptions, plan_runs
    from hazecli.training.recipe import Source

    sources = (
        *(Source("clean", str(folder), depth=str(depth) if depth else None) for folder in clean or ()),
        *(parse_source("pairs", text) for text in pairs or ()),
        *(parse_source("unpaired", text) for text in unpaired or ()),
        *(Source("polar", str(folder)) for folder in polar or ()),
    )
    given = {"steps": steps, "batch": batch, "learning_rate": learning_rate, "seed": seed, "bfloat16": bfloat16 or None}
    changes = {name: value for name, value in given.items() if value is not None}
    ablations = {name: False for name, kept in (("tnl", tnl), ("mrfe", mrfe)) if not kept}
    options = TrainingOptions(recipe, sources, data, start, chain, changes, ablations)
    with progress_bar(counted=False) as bar:
        line = bar.add_task("reading the data", total=1)

        def tell(update: Update) -> None:
            where = "at the start" if update.loss is None else f"step {update.progress.step}, loss {update.loss:.4f}"
            bar.update(line, completed=update.progress.done, description=where)
            if update.scores:
                scores = (f"{name} {value:.3f}" for name, value in update.scores.items())
                say(f"{where}; validation: {', '.join(scores)}")

        for plan, folder, parent in plan_runs(options, output):
            done = run.train(plan, folder, parent, minutes, Hardware(device).device, workers, tell, chain).training
            where = f"{done['steps']} steps in {done['minutes']} minutes on {done['device']}"
            say(f"{where}; best at step {done['best_step']}.")
    say(f"Use it with --model {output / run.MODEL}", "bold")
