import numpy as np
import psutil

from hazecli.runtime.onnx_engine import OnnxEngine
from hazecli.runtime.records import find_model


def test_releasing_a_graph_frees_its_arena_and_leaves_it_usable():
    engine, exposure = OnnxEngine(find_model("default", "polar"), "cpu"), np.array([0.5, 1e-3], np.float32)
    mosaic = np.random.default_rng(0).random((1, 1024, 1024), np.float32)
    small = engine.apply("enhance", mosaic[:, :32, :32], exposure)
    engine.run("enhance", mosaic, exposure)
    before = psutil.Process().memory_info().rss
    engine.release("enhance")
    assert before - psutil.Process().memory_info().rss > 50e6
    np.testing.assert_array_equal(engine.apply("enhance", mosaic[:, :32, :32], exposure), small)
