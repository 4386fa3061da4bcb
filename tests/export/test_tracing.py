"""Each translation gives what NumPy or OpenCV gives, in both runtimes."""

import cv2
import numpy as np
import onnxruntime
import pytest

from hazecli.export.engine import TracingEngine
from hazecli.export.folding import folded
from hazecli.export.opencv import for_opencv
from hazecli.imaging.filters import blurred, dilated
from hazecli.imaging.pixels import resized
from hazecli.imaging.statistics import masked_quantile

IMAGE = np.random.default_rng(0).random((24, 30, 3), np.float32)
SQUARE = IMAGE[0, :3]
FUNCTIONS = {
    "arithmetic": lambda x: np.sqrt(np.abs(1 - 2 * x)) / (np.exp(-x) + x**2) * np.log(np.square(x) + 1),
    "broadcast": lambda x: x - x.mean((0, 1)) + x.max() * x.min(0) + x.sum(-1, keepdims=True),
    "clip": lambda x: x.clip(0.2, 0.6) + x.clip(0.5) + np.minimum(x, x[:1]) + np.floor(9 * x),
    "slices": lambda x: x[1::2, -9:-1:3, None, 1] + x[..., 0][:12, :3, None],
    "lists": lambda x: x[[0, 0, 5]][::-1].repeat(2, 1),
    "join": lambda x: np.concatenate([np.stack([x[0, 0, 0], x.mean()]), np.ones(2), *x[0, :2]]),
    "pad": lambda x: np.pad(x, [(0, 5), (2, 31), (0, 0)], mode="reflect"),
    "where": lambda x: np.where((x > 0.3) & (x[..., :1] < 0.8), x, 2),
    "sort": lambda x: np.sort(x[..., 0]),
    "quantile": lambda x: np.stack([np.quantile(x, share) for share in (0, 0.37, 1)]),
    "interp": lambda x: np.interp(x, (0.2, 0.5, 0.6), (1, 3, 2)),
    "masks": lambda x: np.count_nonzero(~(x > 0.3) | (x > 0.9)) + dilated(x[..., 0] > 0.97, 5),
    "square": lambda x: SQUARE @ x[:3, :3] @ SQUARE,
    "mix": lambda x: np.tensordot(np.eye(2, 24, 3, np.float32), x, 1),
    "blur": lambda x: blurred(x[..., 1], np.array([1, 2, 4, 3, 1], np.float32) / 11),
    "masked": lambda x: np.stack([masked_quantile(x, x < limit, 0.3) for limit in (0, 0.5)]),
    "shrink": lambda x: resized(x, 7, 11),
    "halve": lambda x: resized(x[..., 0], 15, 8),
    "enlarge": lambda x: resized(x, 47, 50),
    "widen": lambda x: resized(x, 47, 5),
    "heighten": lambda x: resized(x, 7, 50),
}


def tracing():
    engine = TracingEngine(None)
    return engine, engine.input("x", np.float32, IMAGE.shape)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_traced_function_equals_the_function(name):
    engine, x = tracing()
    engine.output("y", FUNCTIONS[name](x))
    content, expected = for_opencv(folded(engine.builder.model())).SerializeToString(), FUNCTIONS[name](IMAGE)
    net = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8))
    net.setInput(cv2.Mat(IMAGE, wrap_channels=False))
    for result in (onnxruntime.InferenceSession(content).run(None, {"x": IMAGE})[0], net.forward()):
        np.testing.assert_allclose(result.reshape(expected.shape), expected, atol=2e-5)


@pytest.mark.parametrize("limit", [0.002, 0.4, 1])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_the_masked_quantile_is_numpy_s(limit, share):
    assert masked_quantile(IMAGE, limit > IMAGE, share) == pytest.approx(np.quantile(IMAGE[limit > IMAGE], share))
    assert masked_quantile(IMAGE, IMAGE < 0, share) == 0


@pytest.mark.parametrize("function", [lambda x: bool(x.mean() > 0), lambda x: float(x.mean()), np.asarray, np.cumsum])
def test_what_cannot_be_traced_is_refused(function):
    with pytest.raises(TypeError):
        function(tracing()[1])
