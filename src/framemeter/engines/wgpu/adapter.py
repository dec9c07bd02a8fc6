"""The adapter for wgpu, whose windows and loop come from rendercanvas."""

from framemeter.adapter import EngineAdapter
from framemeter.engines.hooks import CustomEngineCall
from framemeter.engines.rendercanvas.adapter import CanvasPresentHook

adapter = EngineAdapter(
    "wgpu",
    [
        CustomEngineCall(
            "wgpu:GPUCanvasContext.present",
            lambda present, batch: batch.add_hook(present, CanvasPresentHook("wgpu")),
        )
    ],
    version="wgpu:__version__",
)
