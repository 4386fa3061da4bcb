"""`log` and `exp` of finite float32 arrays.

Intel's IPP inside OpenCV is four times as fast as NumPy on a CPU with AVX2. A user's program may turn it off, for one
thread or for all, and OpenCV 5.1 then leaves the result unwritten. So each call asks whether it is on.
"""

import cv2
import numpy as np


def log(values: np.ndarray) -> np.ndarray:
    """Of positive values."""
    return cv2.log(values.reshape(1, -1)).reshape(values.shape) if cv2.ipp.useIPP() else np.log(values)


def exp(values: np.ndarray) -> np.ndarray:
    return cv2.exp(values.reshape(1, -1)).reshape(values.shape) if cv2.ipp.useIPP() else np.exp(values)
