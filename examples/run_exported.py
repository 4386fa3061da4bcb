"""Restore a photo with a graph from `hazecli export`. It needs OpenCV 5 and nothing of hazecli.

python run_exported.py GRAPH.onnx INPUT OUTPUT
"""

import sys

import cv2

graph, source, target = sys.argv[1:]
network = cv2.dnn.readNetFromONNX(graph)
image = cv2.imread(source, cv2.IMREAD_COLOR_RGB)
network.setInput(image[None], "image")
cv2.imwrite(target, cv2.cvtColor(network.forward("restored")[0], cv2.COLOR_RGB2BGR))
