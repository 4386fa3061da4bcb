"""From the network's logits to the probabilities by which `auto` chooses."""

import numpy as np

from hazecli.tasks import CHOICES

DAY_HAZE_ODDS = 4  # against night haze: training shows the two equally often, but real photos do not
HAZES = np.isin(CHOICES, ("id", "nhie")).astype(np.float32)
PRIOR = HAZES * np.where(np.isin(CHOICES, "id"), DAY_HAZE_ODDS, 1).astype(np.float32)


def choice_probabilities(logits: np.ndarray) -> np.ndarray:
    """Of each of CHOICES. The prior moves probability from night haze to day haze, and leaves the others theirs."""
    odds = np.exp(logits - logits.max())
    hazes = odds * PRIOR
    return (odds * (1 - HAZES) + hazes * ((odds * HAZES).sum() / (hazes.sum() + 1e-30))) / odds.sum()
