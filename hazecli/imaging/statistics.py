"""Statistics whose steps do not depend on the values, so that an exported graph can take them too."""

import numpy as np


def masked_quantile(values: np.ndarray, mask: np.ndarray, share: float) -> np.ndarray:
    """As `np.quantile(values[mask], share)` for finite values; 0 if the mask is empty."""
    ordered, count = np.sort(np.where(mask, values, values.max()).reshape(-1)), mask.sum()
    weights = (1 - np.abs(np.arange(values.size) - share * (count - 1))).clip(0)
    return (ordered * weights).sum() * np.minimum(count, 1)
