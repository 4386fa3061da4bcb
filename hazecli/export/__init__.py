"""A whole pipeline as one ONNX file.

The pipelines' own NumPy functions are run on `Traced` arrays, which record ONNX nodes, and the model's graphs are
copied in between them. So no arithmetic is written a second time here.
"""
