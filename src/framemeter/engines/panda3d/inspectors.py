"""Detects small static models in Panda3D and Ursina, each of which costs a draw call.

Panda3D draws from C++, where calls cannot be counted. A sampling window therefore times the cull
and draw passes, and samples the scene graph to estimate the fraction that such models cause.
"""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from types import FrameType
from typing import Any

from framemeter.findings.call_evidence import CallKey, RedundancySample
from framemeter.findings.site_inspector import (
    CallAction,
    CallSiteInspector,
    InspectionContext,
    WindowPhase,
)
from framemeter.format.schema.findings import FindingId
from framemeter.instrumentation import source_location
from framemeter.instrumentation.cpython_compat import value_stack
from framemeter.recorder.tracing.frames import main_series
from framemeter.recorder.tracing.state import read_ticks, state

RANDOM_WALKS = 24
MAX_DEPTH = 32
MIN_MODELS = 100
MAX_SMALL_MODEL_VERTICES = 200
# Time beyond this for each model belongs to some other node, such as a skinned mesh.
MAX_MODEL_COST_NS = 25_000
MAX_TRACKED_NODES = 100_000
# A line that attaches nodes in more frames is not building a level. It is disabled until a window.
MAX_ATTACHING_FRAMES = 30
# Among at most this many children, such as a model and its collider, a walk skips hidden ones.
MAX_FILTERED_CHILDREN = 4
# Other nodes, such as characters and levels of detail, cannot be flattened.
_FLATTENABLE_TYPES = ("PandaNode", "ModelNode", "ModelRoot", "GeomNode")


class AttachKind(Enum):
    """Which operand of a `NodePath` method identifies the node that the method attaches."""

    SELF_IS_CHILD = auto()
    SELF_IS_PARENT = auto()
    ARGUMENT_IS_PARENT = auto()


@dataclass(eq=False, repr=False)
class _SampledModel:
    """A node that represents `weight` draws. It is identified by indexes, and not kept alive."""

    child_indexes: tuple[int, ...]
    weight: int
    attaching_call: CallKey | None  # None if merging the model would not help
    material_hash: int
    address: int
    transform: Any


class SceneGraphSampler:
    def __init__(self, context: InspectionContext) -> None:
        self.core: Any = sys.modules["panda3d.core"]
        # By a node's address: the call that attached the node, and the one that attached children.
        self.node_calls: dict[int, CallKey] = {}
        self.children_calls: dict[int, CallKey] = {}
        self._context = context
        self._timed_region: Any = None
        self._marker_regions: list[Any] = []
        self._marker_ticks: list[int] = []
        self._cull_ticks = 0
        self._models: list[_SampledModel] = []

    def on_phase(self, phase: WindowPhase) -> None:
        region, self._timed_region = self._timed_region, None
        if region is not None:
            region.clear_cull_callback()
        while self._marker_regions:
            if (marker := self._marker_regions.pop()).window is not None:
                marker.window.remove_display_region(marker)
        if phase is WindowPhase.FIRST_FRAME:
            self._start_timing()
        elif phase is WindowPhase.SECOND_FRAME and len(self._marker_ticks) == 2:
            if region and (camera := region.camera):
                root = camera.node().scene or camera.get_top()
                draw_ticks = self._marker_ticks[1] - self._marker_ticks[0]
                self._submit_samples(root, self._cull_ticks + draw_ticks)
                self._models = self._sample_models(root, camera)
                self._context.evidence.needs_confirmation |= self._context.window_number <= 2

    def _start_timing(self) -> None:
        engine, callback = self.core.GraphicsEngine.get_global_ptr(), self.core.PythonCallbackObject
        regions = [region for window in engine.windows for region in window.active_display_regions]
        # Buffers come first, and the scene is the last window's region with sort 0.
        region = next((each for each in reversed(regions) if each.sort == 0 and each.camera), None)
        if region and not region.get_cull_callback() and engine.threading_model.is_default():
            self._timed_region, self._marker_ticks = region, []
            region.set_cull_callback(callback(self._time_cull))
            # A draw callback on the region itself would change the picture.
            for sort in (-1, 1):
                self._marker_regions.append(marker := region.window.make_display_region())
                marker.sort = sort
                marker.set_draw_callback(
                    callback(lambda data: self._marker_ticks.append(read_ticks()))
                )

    def _time_cull(self, callback_data: Any) -> None:
        start_tick = read_ticks()
        callback_data.upcall()
        self._cull_ticks = read_ticks() - start_tick

    def _sample_models(self, root: Any, camera: Any) -> list[_SampledModel]:
        """Walk down at random, weighting each node by the choices on the way (Knuth's estimate)."""
        choose_index = random.Random(self._context.window_number).randrange
        models = []
        for _ in range(RANDOM_WALKS):
            path, weight, call, can_flatten = root, 1, None, True
            indexes: tuple[int, ...] = ()
            while len(indexes) < MAX_DEPTH and not path.is_hidden(camera.node().camera_mask):
                node = path.node()
                can_flatten &= node.type.name in _FLATTENABLE_TYPES and node.effects.is_empty()
                call = self.node_calls.get(node.this, call)
                draw_count = node.get_num_geoms() if node.is_geom_node() else 0
                if draw_count and _is_in_view(path, camera):
                    max_vertices = MAX_SMALL_MODEL_VERTICES * draw_count
                    can_merge = can_flatten and node.get_internal_vertices() <= max_vertices
                    model = _SampledModel(
                        indexes,
                        weight * draw_count,
                        call if can_merge else None,
                        self._hash_material(path),
                        node.this,
                        path.get_net_transform(),
                    )
                    models.append(model)
                if not (choices := _list_child_indexes(path, node.get_num_children())):
                    break
                call = self.children_calls.get(node.this, call)
                indexes += (choices[choose_index(len(choices))],)
                path, weight = path.get_child(indexes[-1]), weight * len(choices)
        return models

    def _hash_material(self, path: Any) -> int:
        render_state = path.get_net_state().compose(path.node().get_geom_state(0))
        shader = render_state.get_attrib(self.core.ShaderAttrib)
        textures = render_state.get_attrib(self.core.TextureAttrib)
        parts = [shader and shader.get_shader(), textures and textures.get_texture()]
        return hash(tuple([part.this for part in parts if part is not None]))

    def _submit_samples(self, root: Any, render_ticks: int) -> None:
        """Count the previous window's models that have not moved, and that share a material."""
        material_counts = Counter(model.material_hash for model in self._models)
        static_counts: dict[CallKey, float] = defaultdict(float)
        for model in self._models:
            if model.attaching_call:
                can_merge = material_counts[model.material_hash] > 2 and _is_static(root, model)
                static_counts[model.attaching_call] += can_merge * model.weight / RANDOM_WALKS
        total = sum([model.weight for model in self._models]) / RANDOM_WALKS
        for key, count in static_counts.items():
            ticks = min(
                render_ticks * count / total, state.convert_to_ticks(MAX_MODEL_COST_NS * count)
            )
            sample = RedundancySample(total, count, ticks if count >= MIN_MODELS else 0)
            self._context.evidence.merge_sample(key, sample)


def _is_in_view(path: Any, camera: Any) -> bool:
    bounds = path.node().get_internal_bounds().make_copy()
    bounds.xform(path.get_mat(camera))
    frustum = camera.node().get_lens().make_bounds()
    return frustum is None or bool(frustum.contains(bounds))


def _list_child_indexes(path: Any, child_count: int) -> Sequence[int]:
    if not 0 < child_count <= MAX_FILTERED_CHILDREN:
        return range(child_count)
    return [index for index, child in enumerate(path.children) if not child.is_hidden()]


def _is_static(root: Any, model: _SampledModel) -> bool:
    path = root
    for index in model.child_indexes:
        if index >= path.get_num_children():
            return False
        path = path.get_child(index)
    if path.node().this != model.address:
        return False
    return bool(path.get_net_transform().get_mat() == model.transform.get_mat())


class AttachInspector(CallSiteInspector):
    """Records which line attaches each node to the scene graph."""

    is_active_between_windows = is_active_in_startup = True

    def __init__(
        self,
        sampler: SceneGraphSampler,
        kind: AttachKind,
        callee_name: str,
        context: InspectionContext,
    ) -> None:
        super().__init__(context)
        self._sampler, self._callee_name, self._kind = sampler, callee_name, kind
        self._frame_numbers: set[int] = set()  # with calls, since the last window began
        self._window_number = 0

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        if self._window_number != self.context.window_number:
            self._window_number, self._frame_numbers = self.context.window_number, set()
        self._frame_numbers.add(main_series.count)
        if len(self._frame_numbers) > MAX_ATTACHING_FRAMES:
            return CallAction.DISABLE
        path, sampler, path_type = first_argument, self._sampler, self._sampler.core.NodePath
        if self._kind is AttachKind.ARGUMENT_IS_PARENT:
            path = next(iter(value_stack.read_call_arguments(frame, callee) or ()), None)
        site_id = self.context.locator.find_site_id(frame, ("ursina",))
        if site_id is None or not issubclass(type(path), path_type) or path_type.is_empty(path):
            return CallAction.CONTINUE
        is_child = self._kind is AttachKind.SELF_IS_CHILD
        calls = sampler.node_calls if is_child else sampler.children_calls
        if len(calls) >= MAX_TRACKED_NODES:
            calls.clear()
        name = (
            self._callee_name
            if source_location.is_user_code(frame.f_code.co_filename)
            else "Entity"
        )
        calls[path_type.node(path).this] = CallKey(FindingId.UNBATCHED_DRAWS, site_id, name)
        return CallAction.CONTINUE
