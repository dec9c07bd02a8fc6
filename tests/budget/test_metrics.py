"""The metrics, as prometheus-client, promtool and a real Prometheus read them."""

import contextlib
import http.client
import json
import re
import subprocess
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from support import ROOT, require_program, wait_until

import framemeter as fm
from framemeter.analysis.statistics import find_hitches
from framemeter.budget import SimStats, metrics

ALERTS = ROOT / "examples" / "alerts.yml"
wait_for_prometheus = partial(wait_until, timeout_seconds=120)


@pytest.fixture(autouse=True)
def stop_recording():
    yield
    fm.stop()


def fetch_text(port, path):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as server:
        server.request("GET", path)
        return server.getresponse().read().decode()


def index_samples(families):
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def scrape_metrics(server):
    return index_samples(text_string_to_metric_families(fetch_text(server.port, "/metrics")))


def run_warm_up_frames(stats):
    """A loop can need three frames to become primary and to find that no engine presents."""
    for _ in range(3):
        stats.end_frame()


def run_promtool(*arguments, **options):
    command = [require_program("promtool"), *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout + result.stderr


def test_exports_statistics_and_program_counters(clock):
    unusual_name = 'a "b"\n\\ 🎮\ud800'
    stats = SimStats(20, clock=clock)
    with metrics.serve(stats, port=0) as server:
        assert server.host == "127.0.0.1"
        assert ("framemeter_sim_fps",) not in scrape_metrics(server)
        run_warm_up_frames(stats)
        for frame in range(100):
            fm.count("contacts", 3)
            fm.count("logins", running=True)
            fm.gauge(unusual_name, frame)
            with stats.physics(2):
                clock.advance(0.1 if frame == 40 else 0.004)
            with stats.sleeping():
                clock.advance(0.015)
            stats.end_frame()
        actual = scrape_metrics(server)
        run_promtool("check", "metrics", input=fetch_text(server.port, "/metrics"))
    expected = {
        ("framemeter_sim_fps",): 103 / 1.996,
        ("framemeter_physics_fps",): 200 / 1.996,
        ("framemeter_total_frame_time_seconds",): 0.019,
        ("framemeter_physics_time_seconds",): 0.004,
        ("framemeter_simulation_time_seconds",): 0,
        ("framemeter_time_dilation_ratio",): 0.2,
        ("framemeter_hitches_total",): 1,
        ("framemeter_overruns_total",): 1,
        ("framemeter_frame_seconds_bucket", "0.018"): 3,
        ("framemeter_frame_seconds_bucket", "0.02"): 102,
        ("framemeter_work_seconds_sum",): 0.496,
        ("framemeter_program_total", "contacts"): 300,
        ("framemeter_program_total", "logins"): 100,
        ("framemeter_program_value", unusual_name[:-1] + r"\ud800"): 99,
    }
    assert {key: actual[key] for key in expected} == pytest.approx(expected)
    assert len([key for key in actual if key[0].startswith("framemeter_program")]) == 3


def test_totals_persist_and_labels_stay_bounded_across_recordings(clock, tmp_path):
    def run_frames(prefix):
        run_warm_up_frames(stats)
        fm.count("logins", 5, running=True)
        for player in range(1000):
            fm.count(f"{prefix}{player}")
        stats.end_frame()

    stats = SimStats(clock=clock)
    with metrics.serve(stats, port=0) as server:
        run_frames("a")
        with fm.record(tmp_path / "live.fmeter"):
            run_frames("b")
        run_frames("c")
        actual = scrape_metrics(server)
    assert actual["framemeter_program_total", "logins"] == 15
    assert len([key for key in actual if key[0] == "framemeter_program_total"]) == 256


@settings(max_examples=25)
@given(st.lists(st.sampled_from([16, 17, 17, 26, 41, 41, 70]), min_size=31, max_size=150))
def test_hitch_count_matches_the_report(create_clock, durations_ms):
    clock = create_clock()
    stats = SimStats(clock=clock)
    with contextlib.closing(metrics.Metrics(stats)) as collector:
        for ms in durations_ms:
            clock.advance(ms / 1000)
            stats.end_frame()
    rows, _ = find_hitches(np.array(durations_ms), np.full(len(durations_ms), 1000 / 60))
    tested_rows = rows[rows < len(durations_ms) - 30]
    assert index_samples(collector.collect())["framemeter_hitches_total",] == len(tested_rows)


def test_error_names_a_used_or_invalid_port():
    stats = SimStats()
    with metrics.serve(stats, port=0) as server, pytest.raises(OSError, match=f"{server.port}"):
        metrics.serve(stats, server.port)
    assert not stats.frame_hooks
    with pytest.raises(ValueError, match="port must be from 0 to 65,535"):
        metrics.serve(stats, 70_000)


def test_only_metrics_need_prometheus_client(project):
    project.write("""
        import sys
        sys.modules["prometheus_client"] = None
        from framemeter.budget import FixedStep
        FixedStep().tick(print)
        from framemeter.budget import metrics
    """)
    result = project.python("game.py", status=1)
    assert "elapsed=0.0" in result.stdout and "[metrics]" in result.stderr


def test_alert_rules_pass_promtool():
    run_promtool("check", "rules", ALERTS)
    run_promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))


@contextlib.contextmanager
def kill_on_exit(process):
    with process:
        try:
            yield process
        finally:
            process.kill()


def test_prometheus_scrapes_the_example_server(project):
    def run_query(expression):
        response = json.loads(fetch_text(port, f"/api/v1/query?query={quote(expression)}"))
        return [float(series["value"][1]) for series in response["data"]["result"]]

    command = [require_program("prometheus"), "--web.listen-address=127.0.0.1:0"]
    command += ["--config.file=prometheus.json", "--storage.tsdb.path=data"]
    log = project.directory / "prometheus.log"
    with contextlib.ExitStack() as stack:
        example = project.spawn(ROOT / "examples" / "tick_server.py", "--port", 0, "--balls", 50)
        target = urlsplit(stack.enter_context(kill_on_exit(example)).stdout.readline()).netloc
        assert target.startswith("127.0.0.1:"), example.stderr.read()
        config = {
            "global": {"scrape_interval": "500ms"},
            "rule_files": [str(ALERTS)],
            "scrape_configs": [{"job_name": "sim", "static_configs": [{"targets": [target]}]}],
        }
        project.write(json.dumps(config), "prometheus.json")
        output = stack.enter_context(log.open("w"))
        stack.enter_context(
            kill_on_exit(subprocess.Popen(command, cwd=project.directory, stderr=output))
        )
        listen_pattern = r"Listening on.*127\.0\.0\.1:(\d+)"
        port = int(wait_for_prometheus(lambda: re.search(listen_pattern, log.read_text()))[1])
        wait_for_prometheus(lambda: "ready to receive" in log.read_text())

        wait_for_prometheus(lambda: run_query("framemeter_physics_fps > 50 < 70"))
        wait_for_prometheus(
            lambda: run_query(
                "histogram_quantile(0.5, rate(framemeter_frame_seconds_bucket[5s])) < 0.025"
            )
        )
        wait_for_prometheus(lambda: run_query('framemeter_program_value{name="balls"} == 50'))
        wait_for_prometheus(
            lambda: run_query('framemeter_program_total{name="balls_recycled"} > 0')
        )
        for name in set(re.findall(r"framemeter_\w+", ALERTS.read_text("utf-8"))):
            assert run_query(name), name
