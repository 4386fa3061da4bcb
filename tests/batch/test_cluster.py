import json
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from films import dark_pan, write_video
from samples import clean, codes, dark, malus, mosaic_of, outputs, save, scene_s0

from hazecli.batch.cluster import Order, worker_for
from hazecli.batch.fingerprint import run_settings
from hazecli.batch.store import store_for
from hazecli.batch.worker import Run
from hazecli.errors import UsageError
from hazecli.options import BatchOptions


@contextmanager
def head_node(**settings):
    """A real head node that keeps to loopback. With no bootstrap file, Ray would ask cloud services where it runs."""
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        variables = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        variables |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)} | settings
        options = f"--port {port} --node-ip-address 127.0.0.1 --num-cpus 2 --num-gpus 0 --include-dashboard false"
        command = [Path(sys.executable).with_name("ray"), "start", "--head", "--block", "--temp-dir", home]
        head = subprocess.Popen(
            [*command, *options.split(), "--disable-usage-stats", "--object-store-memory", "100000000"],
            env=os.environ | variables,
            cwd=home,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

        def start(*arguments):
            command = [sys.executable, "-m", "hazecli", *arguments, "--json", "--ray", f"127.0.0.1:{port}"]
            return subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True)

        tree = psutil.Process(head.pid)
        try:
            while not Path(home, "ray_current_cluster").exists():
                assert head.poll() is None and time.time() < tree.create_time() + 120
                time.sleep(0.1)
            yield start, tree
        finally:
            for process in (*tree.children(recursive=True), tree):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            head.wait()


@pytest.fixture(scope="module")
def cluster():
    with head_node() as node:
        yield node


@pytest.mark.skipif(sys.platform != "linux", reason="Ray's memory monitor runs on Linux")
def test_a_file_that_the_memory_monitor_kills_fails_and_does_not_hang(cli):
    save("a.png", dark(clean(1200, 900)))
    with head_node(RAY_memory_usage_threshold="0.001", RAY_memory_monitor_refresh_ms="50") as (start, _):
        run = start("enhance", "a.png")
        try:
            (line,) = run.communicate(timeout=120)[0].splitlines()
        finally:
            run.kill()
    assert "lack of memory" in json.loads(line)["error"]


def rows_of(lines):
    return [{k: v for k, v in json.loads(line).items() if k in ("input", "kind", "task", "status")} for line in lines]


def test_a_cluster_gives_the_outputs_and_the_report_of_a_local_run(cli, cluster):
    for n, frame in enumerate(dark_pan(4)):
        save(f"in/{n}.png", frame)
    save("in/dofp.png", codes(mosaic_of(malus(0.3 * scene_s0(), 0.3, 50))))
    write_video("in/film.mkv", dark_pan(3), "ffv1")
    Path("in/bad.jpg").write_bytes(b"no picture")
    local = cli("enhance", "in", "--sequence", "-o", "local", "--json", "--report", "local.html", status=1)
    run = cluster[0]("enhance", "in", "--sequence", "--report", "ray.html")
    assert rows_of(run.communicate()[0].splitlines()) == rows_of(local.out.splitlines())
    assert run.returncode == 1
    assert outputs() == outputs("local")
    assert Path("ray.html").read_bytes() == Path("local.html").read_bytes()
    assert {row["status"] for row in cli("enhance", "in", "--sequence", "--json", status=1).rows} == {
        "skipped",
        "failed",
    }


def test_a_killed_worker_loses_nothing_and_nothing_is_written_twice(cli, cluster):
    (start, head), names = cluster, [f"{n:02}.png" for n in range(60)]
    for n, name in enumerate(names):
        save(f"in/{name}", dark(clean(200 + n, 150)))
    run = start("enhance", "in", "--overwrite")
    lines = [run.stdout.readline() for _ in range(10)]
    workers = [each for each in head.children(recursive=True) if re.match("ray::.*on_worker", "".join(each.cmdline()))]
    workers[0].send_signal(signal.SIGKILL)
    lines += run.stdout.readlines()
    assert run.wait() == 0
    assert [(row["input"], row["status"]) for row in rows_of(lines)] == [(f"in/{name}", "ok") for name in names]
    records = [json.loads(line) for line in Path("enhanced/.hazecli/done.jsonl").read_text().splitlines() if line]
    assert Counter(name for record in records for name in record["outputs"]) == Counter(names)
    cli("enhance", "in", "-o", "local")
    assert outputs() == outputs("local")
    assert not list(Path("enhanced/.hazecli").glob("run-*"))


def test_an_address_with_no_cluster_gets_one_line(cli):
    save("a.png", dark(clean()))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        run = cli("enhance", "a.png", "--ray", f"127.0.0.1:{unused.getsockname()[1]}", status=2)
    assert run.err.count("\n") == 1 and "ray start --head" in run.err


def test_a_worker_loads_its_model_once_and_checks_its_storage_and_weights(cli, monkeypatch):
    monkeypatch.setenv("HAZECLI_THREADS", "2")
    monkeypatch.setattr("ray.util.get_node_ip_address", lambda: "there")
    run = Run(BatchOptions(), "name", 1)
    order = Order(run, Path.cwd(), tuple(run_settings(run.options).values()))
    with pytest.raises(UsageError, match="shared storage"):
        worker_for(order)
    with store_for(run.options, run.name).opened():
        assert worker_for(order) is worker_for(replace(order))
        with pytest.raises(UsageError, match="other weights"):
            worker_for(replace(order, settings=()))
