"""Restore a photo with a graph from `hazecli export`. It needs OpenCV and nothing of hazecli.

python run_exported.py GRAPH.onnx INPUT OUTPUT
"""

import sys

import cv2

graph, source, target = sys.argv[1:]
network = cv2.dnn.readNetFromONNX(graph)
image = cv2.imread(source, cv2.IMREAD_COLOR_RGB)
network.setInput(image[None], "image")
restored = network.forward("restored")[0].astype("uint8")  # OpenCV 4 gives the same values as float32
cv2.imwrite(target, cv2.cvtColor(restored, cv2.COLOR_RGB2BGR))
