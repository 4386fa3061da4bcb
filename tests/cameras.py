"""Servers on loopback that act as network cameras."""

import base64
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

USER, PASSWORD = "admin", "s3cret"


def numbered(number, width=64, height=48):
    """A grey frame whose level is eight times its number."""
    return np.full((height, width, 3), 8 * number, np.uint8)


@contextmanager
def serving(answer):
    """Gives the address of an HTTP server that wants the password, and hands each request to `answer`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode():
                with suppress(ConnectionError):
                    return answer(self)
                return
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://{USER}:{PASSWORD}@127.0.0.1:{server.server_port}/video.mjpg?key={PASSWORD}"
        finally:
            server.shutdown()


def camera(*connections, interval=0.0):
    """Motion JPEG. Each connection gets its own frames and is then cut; those beyond them are refused."""
    rest = list(connections)

    def answer(request):
        if not rest:
            return request.send_error(503)
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
        request.end_headers()
        for frame in rest.pop(0):
            jpeg = cv2.imencode(".jpg", frame)[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            request.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(interval)

    return serving(answer)
