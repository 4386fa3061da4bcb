"""The last step towards the bundled polarization weights: the mean of two models, with a warier fog detector."""

import argparse
from pathlib import Path

import torch

from hazecli.nets.polar.dehaze import LOGIT_SCALE
from hazecli.runtime.records import find_model
from hazecli.runtime.torch_engine import load_network
from hazecli.training.export import export

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a model")
    parser.add_argument("later", type=Path, help="one that was fine-tuned from it")
    parser.add_argument("output", type=Path)
    parser.add_argument("--share", type=float, default=0.5, help="of the later model")
    parser.add_argument("--lower-logit", type=float, default=0.0, help="of fog, by so much")
    asked = parser.parse_args()
    earlier, later = (find_model(path, "polar") for path in (asked.earlier, asked.later))
    network, record = load_network(earlier), later.record
    with torch.no_grad():
        for ours, theirs in zip(network.parameters(), load_network(later).parameters(), strict=True):
            ours.lerp_(theirs, asked.share)
        network.dehazing.detector[-1].bias -= asked.lower_logit / LOGIT_SCALE
    averaged = {"with": earlier.record.version, "own_share": asked.share, "logit_lowered_by": asked.lower_logit}
    export(
        network,
        asked.output,
        architecture=record.architecture,
        config=record.config,
        version=record.version,
        training=record.training | {"averaged": averaged},
        scores=record.scores,
    )
