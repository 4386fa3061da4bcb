import os
import subprocess
import sys
from pathlib import Path

from samples import clean, dark, save

GUARDED_RUN = """
import os, sys

def guard(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime" and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
        os._exit(3)
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        os._exit(4)

sys.addaudithook(guard)
from hazecli.cli.main import app
app(["enhance", "a.png"])
"""


def test_a_run_opens_no_connection_and_leaves_nothing_in_the_home_folder(cli, tmp_path):
    save("a.png", dark(clean(64, 48)))
    (home := tmp_path / "home").mkdir()
    needed = {name: os.environ[name] for name in ("PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    subprocess.run([sys.executable, "-c", GUARDED_RUN], env=needed | {"HOME": str(home)}, check=True)
    assert Path("enhanced/a.png").exists()
    assert not list(home.iterdir())
