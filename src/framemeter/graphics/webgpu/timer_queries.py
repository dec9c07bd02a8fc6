"""Times wgpu's render and compute passes with timestamp queries, read only once they are ready."""

import weakref
from typing import Any

from framemeter.graphics.gpu_timeline import GpuClock, GpuSpan, GpuTimeline
from framemeter.graphics.wrappers import PROFILER_LABEL, Method, call_after
from framemeter.instrumentation import errors
from framemeter.instrumentation.hook_list import FIRST
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.tracing import frame_hooks, pacing

_FEATURE = "timestamp-query"
_MAX_PASSES = 64  # for each command encoder
_MAX_SUBMITTED_QUERY_SETS = 64
_BYTES_PER_PASS = 16  # two timestamps


class _TimestampQuerySet:
    """The queries of one command encoder, and the buffers through which they are read."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.queries = device.create_query_set(
            label=PROFILER_LABEL, type="timestamp", count=2 * _MAX_PASSES
        )
        size = _BYTES_PER_PASS * _MAX_PASSES
        self.resolve_buffer, self.read_buffer = (
            device.create_buffer(label=PROFILER_LABEL, size=size, usage=usage)
            for usage in ("QUERY_RESOLVE|COPY_SRC", "COPY_DST|MAP_READ")
        )
        self.spans: list[GpuSpan] = []
        self.map_promise: Any = None


class PassTimer:
    def __init__(self, api: Any, patcher: Patcher, timeline: GpuTimeline) -> None:
        self._api = api
        self._timeline = timeline
        self._overhead = pacing.OverheadZone("GPU timers")
        self._clock = GpuClock()
        self._free_sets: list[_TimestampQuerySet] = []
        self._submitted_sets: list[_TimestampQuerySet] = []
        # By encoder, and later by command buffer. The keys are weak, as some are never submitted.
        self._open_sets = weakref.WeakKeyDictionary[object, _TimestampQuerySet]()
        patcher.wrap_function(api.GPUAdapter, "_request_device_async", _wrap_request_device)
        patcher.wrap_function(api.GPUCommandEncoder, "begin_render_pass", self._wrap_begin_pass)
        patcher.wrap_function(api.GPUCommandEncoder, "begin_compute_pass", self._wrap_begin_pass)
        patcher.wrap_function(api.GPUCommandEncoder, "finish", self._wrap_finish)
        call_after(patcher, api.GPUQueue, "submit", self._map_results)
        frame_hooks.before_boundary.add(self._collect_results, FIRST)

    def _wrap_begin_pass(self, method: Method) -> Method:
        def begin_pass(encoder: Any, *arguments: Any, **keywords: Any) -> Any:
            errors.call_guarded(self._add_timestamp_writes, encoder, keywords)
            try:
                return method(encoder, *arguments, **keywords)
            except BaseException:
                # Waiting on a query that was never written would hang the GPU.
                self._open_sets.pop(encoder, None)
                raise

        return begin_pass

    def _add_timestamp_writes(self, encoder: Any, keywords: dict[str, Any]) -> None:
        device = encoder._device
        if _FEATURE not in device.features:
            self._timeline.report_unavailable(
                "the wgpu device was made before the recording began"
                if _FEATURE in device.adapter.features
                else f"this adapter lacks {_FEATURE}. Install a driver that has it, such as "
                "Vulkan's"
            )
            return
        span = self._timeline.begin_span()
        if span is None:
            return
        query_set = self._get_query_set(encoder, device)
        if keywords.get("timestamp_writes") is not None:
            self._timeline.report_unavailable("the program times its wgpu passes itself")
            self._timeline.discard_span(span)
        elif query_set is None or len(query_set.spans) == _MAX_PASSES:
            self._timeline.discard_span(span)
        else:
            keywords["timestamp_writes"] = {
                "query_set": query_set.queries,
                "beginning_of_pass_write_index": 2 * len(query_set.spans),
                "end_of_pass_write_index": 2 * len(query_set.spans) + 1,
            }
            query_set.spans.append(span)

    def _get_query_set(self, encoder: object, device: object) -> _TimestampQuerySet | None:
        if encoder not in self._open_sets and len(self._submitted_sets) < _MAX_SUBMITTED_QUERY_SETS:
            free = self._free_sets = [each for each in self._free_sets if each.device is device]
            with self._overhead:
                self._open_sets[encoder] = free.pop() if free else _TimestampQuerySet(device)
        return self._open_sets.get(encoder)

    def _wrap_finish(self, method: Method) -> Method:
        def resolve_and_finish(encoder: Any, *arguments: Any, **keywords: Any) -> Any:
            query_set = self._open_sets.pop(encoder, None)
            if query_set is None or not query_set.spans:
                return method(encoder, *arguments, **keywords)
            pass_count, resolve_buffer = len(query_set.spans), query_set.resolve_buffer
            encoder.resolve_query_set(query_set.queries, 0, 2 * pass_count, resolve_buffer, 0)
            encoder.copy_buffer_to_buffer(
                resolve_buffer, 0, query_set.read_buffer, 0, _BYTES_PER_PASS * pass_count
            )
            command_buffer = method(encoder, *arguments, **keywords)
            self._open_sets[command_buffer] = query_set
            return command_buffer

        return resolve_and_finish

    def _map_results(self, _: None, queue: object, command_buffers: list[object]) -> None:
        for command_buffer in command_buffers:
            if query_set := self._open_sets.pop(command_buffer, None):
                with self._overhead:
                    query_set.map_promise = query_set.read_buffer.map_async("READ_NOSYNC")
                self._submitted_sets.append(query_set)

    def _collect_results(self) -> None:
        while self._submitted_sets and self._submitted_sets[0].map_promise._state != "pending":
            with self._overhead:
                self._read_results(self._submitted_sets.pop(0))

    def _read_results(self, query_set: _TimestampQuerySet) -> None:
        query_set.map_promise.sync_wait()
        buffer = query_set.read_buffer
        timestamps = buffer.read_mapped(0, _BYTES_PER_PASS * len(query_set.spans)).cast("Q")
        buffer.unmap()
        period_ns = self._api.libf.wgpuQueueGetTimestampPeriod(query_set.device.queue._internal)
        for index, span in enumerate(query_set.spans):
            start, end = timestamps[2 * index : 2 * index + 2]
            # Timestamps are too large to scale as floats.
            start_ns = start * round(period_ns * 1e6) // 1_000_000
            end_ns = start_ns + round((end - start) * period_ns)
            self._timeline.finish_span(span, self._clock, start_ns, end_ns)
        query_set.spans = []
        self._free_sets.append(query_set)


def _wrap_request_device(method: Method) -> Method:
    def request_device(
        adapter: Any, label: str, features: Any, *extra: Any, **keywords: Any
    ) -> Any:
        if _FEATURE in adapter.features and isinstance(features, (list, tuple, set)):
            features = [*features, _FEATURE]
        return method(adapter, label, features, *extra, **keywords)

    return request_device
