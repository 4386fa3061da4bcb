"""The last step towards the bundled polarization weights: the mean of a model and one that was fine-tuned from it."""

import argparse
from pathlib import Path

from hazecli.runtime.records import find_model
from hazecli.runtime.torch_engine import load_network
from hazecli.training.export import export

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("earlier", "later", "output"):
        parser.add_argument(name, type=Path)
    asked = parser.parse_args()
    earlier, later = (find_model(path, "polar") for path in (asked.earlier, asked.later))
    network, others, record = load_network(later), load_network(earlier).state_dict(), later.record
    network.load_state_dict({name: (weight + others[name]) / 2 for name, weight in network.state_dict().items()})
    export(
        network,
        asked.output,
        architecture=record.architecture,
        config=record.config,
        version=record.version,
        training=record.training | {"averaged_with": earlier.record.version},
        scores=record.scores,
    )
