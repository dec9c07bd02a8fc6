"""Exports a loop's statistics to Prometheus."""

import math
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Self

try:
    import prometheus_client as prometheus
    from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "framemeter's metrics need prometheus-client: install framemeter with its extra, "
        'as in pip install ".[metrics]"',
        name=error.name,
    ) from None

from framemeter.budget.sim_stats import SimStats
from framemeter.budget.validation import check_integer
from framemeter.format.budget_counters import BUDGET_COUNTERS
from framemeter.format.constants import MAX_COUNTERS
from framemeter.format.display_text import escape_surrogates
from framemeter.format.frame_rules import HITCH_WINDOW_FRAMES, is_hitch_in_window
from framemeter.format.schema.kinds import CounterKind
from framemeter.instrumentation.hook_list import Hook
from framemeter.recorder.recording import Recording
from framemeter.recorder.tracing import counters, frame_hooks, frames
from framemeter.session import session

DEFAULT_PORT = 9464
# Histogram bucket bounds, as multiples of the target frame time.
BUCKET_MULTIPLES = (0.1, 0.25, 0.5, 0.75, 0.9, 1, 1.1, 1.5, 2, 3, 6, 15, 60)

# For each field of the statistics: its metric name, its help text, and the factor to its unit.
_GAUGES = {
    "sim_fps": ("sim_fps", "Frames per second, over the last heartbeat.", 1),
    "physics_fps": ("physics_fps", "Physics updates per second, over the last heartbeat.", 1),
    "total_frame_ms": ("total_frame_time_seconds", "Mean time of recent frames.", 1e-3),
    "physics_ms": ("physics_time_seconds", "Mean physics time of recent frames.", 1e-3),
    "simulation_ms": ("simulation_time_seconds", "Mean time outside physics and sleep.", 1e-3),
    "time_dilation": ("time_dilation_ratio", "The last frame's work divided by the target.", 1),
}


class Metrics:
    """A prometheus-client collector of `stats`, for registration in an existing registry."""

    def __init__(self, stats: SimStats) -> None:
        if not isinstance(stats, SimStats):
            raise TypeError(f"stats must be a SimStats, such as FixedStep.stats, not {stats!r}")
        self._stats = stats
        self._target_seconds = stats.target_ms / 1000
        buckets = [float(f"{self._target_seconds * multiple:.4g}") for multiple in BUCKET_MULTIPLES]
        create_histogram = partial(prometheus.Histogram, buckets=buckets, registry=None)
        self._frame_histogram = create_histogram("framemeter_frame_seconds", "Frame times.")
        self._work_histogram = create_histogram("framemeter_work_seconds", "Times without sleep.")
        self._window: deque[float] = deque(maxlen=2 * HITCH_WINDOW_FRAMES + 1)
        self._hitch_count = 0
        self._counter_totals: dict[str, float] = {}
        self._gauge_values: dict[str, float] = {}
        self._last_running_values: dict[str, float] = {}
        self._counter_hook: Hook | None = None
        self._stats_hook = stats.frame_hooks.add(self._observe_frame)
        session.add_subscriber(self._install_hooks)

    def close(self) -> None:
        """Stops updating the metrics. Repeated calls have no effect."""
        self._stats_hook.remove()
        session.remove_subscriber(self._install_hooks)
        if self._counter_hook:
            self._counter_hook.remove()

    def _observe_frame(self, frame_seconds: float, work_seconds: float) -> None:
        self._frame_histogram.observe(frame_seconds)
        self._work_histogram.observe(work_seconds)
        window = self._window
        window.append(frame_seconds)
        # As in a report, the window is centered, so a frame is tested after the following ones.
        if (index := len(window) - 1 - HITCH_WINDOW_FRAMES) >= 0:
            neighbors = chain(islice(window, index), islice(window, index + 1, None))
            self._hitch_count += is_hitch_in_window(window[index], self._target_seconds, neighbors)

    def _install_hooks(self, recording: Recording) -> None:
        self._last_running_values.clear()
        self._counter_hook = frame_hooks.after_frame.add(self._read_counters)

    def _read_counters(self) -> None:
        for counter, value in zip(
            counters.table, frames.main_series.recent[-1].counters, strict=False
        ):
            name, kind = counter.name, counter.kind
            values = self._gauge_values if kind == CounterKind.GAUGE else self._counter_totals
            is_full = name not in values and len(values) >= MAX_COUNTERS
            if is_full or name in BUDGET_COUNTERS or math.isnan(value):
                continue
            if kind != CounterKind.GAUGE:
                increase = value - self._last_running_values.get(name, 0.0)
                if kind == CounterKind.RUNNING:
                    self._last_running_values[name] = value
                value = values.get(name, 0.0) + increase
            values[name] = value

    def collect(self) -> Iterator[Metric]:
        statistics = self._stats.figures()
        for field, (name, description, scale) in _GAUGES.items():
            value = getattr(statistics, field)
            # A statistic that is None has no sample.
            yield GaugeMetricFamily(f"framemeter_{name}", description, value and value * scale)
        yield GaugeMetricFamily(
            "framemeter_target_frame_time_seconds", "The target frame time.", self._target_seconds
        )
        yield CounterMetricFamily(
            "framemeter_hitches", "Frames much longer than those around them.", self._hitch_count
        )
        yield CounterMetricFamily(
            "framemeter_overruns", "Frames with a time dilation over 1.", self._stats.overruns
        )
        yield from self._frame_histogram.collect()
        yield from self._work_histogram.collect()
        totals = CounterMetricFamily("framemeter_program", "Sums of fm.count.", labels=["name"])
        gauges = GaugeMetricFamily("framemeter_program_value", "fm.gauge values.", labels=["name"])
        for family, values in ((totals, self._counter_totals), (gauges, self._gauge_values)):
            # A lone surrogate in a name would fail the whole scrape.
            by_label = {escape_surrogates(name): value for name, value in values.copy().items()}
            for label, value in by_label.items():
                family.add_metric([label], value)
            yield family


class MetricsServer:
    """Serves http://host:port/metrics on a daemon thread, until `close` is called."""

    def __init__(self, stats: SimStats, port: int, host: str) -> None:
        port = check_integer("port", port, 0, 65_535)
        self._metrics = Metrics(stats)
        self.registry = prometheus.CollectorRegistry()
        self.registry.register(self._metrics)
        try:
            self._server, self._thread = prometheus.start_http_server(port, host, self.registry)
        except OSError as error:
            self._metrics.close()
            error.add_note(f"framemeter cannot serve metrics on {host}, port {port}")
            raise
        self.host: str = self._server.server_address[0]  # type: ignore[assignment]
        self.port: int = self._server.server_port

    def close(self) -> None:
        self._metrics.close()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def serve(stats: SimStats, port: int = DEFAULT_PORT, host: str = "127.0.0.1") -> MetricsServer:
    """Starts an HTTP server for the metrics, and returns it.

    Args:
        stats: The statistics to export, such as `FixedStep.stats`.
        port: The TCP port. 0 selects a free port, which the server's `port` then holds.
        host: The address to listen on. The default accepts only local connections.
    """
    return MetricsServer(stats, port, host)
