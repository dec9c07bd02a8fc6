"""Registers the inspectors of Panda3D's calls."""

from functools import partial

from framemeter.engines.panda3d.inspectors import AttachInspector, AttachKind, SceneGraphSampler
from framemeter.findings.detection import Detection
from framemeter.findings.pixel_loops.detector import PixelCallInspector

_PIXEL_METHODS = "getXel get_xel getXelA get_xel_a setXel set_xel setXelA set_xel_a".split()
_ATTACHING_METHODS = {
    AttachKind.SELF_IS_CHILD: ("reparentTo", "reparent_to"),
    AttachKind.SELF_IS_PARENT: ("attachNewNode", "attach_new_node"),
    AttachKind.ARGUMENT_IS_PARENT: ("copyTo", "copy_to", "instanceTo", "instance_to"),
}


def register_inspectors(detection: Detection) -> None:
    sampler = SceneGraphSampler(detection.context)
    detection.context.phase_hooks.add(sampler.on_phase)
    for kind, names in _ATTACHING_METHODS.items():
        for name in names:
            factory = partial(AttachInspector, sampler, kind)
            detection.add_inspector(f"panda3d.core:NodePath.{name}", factory, name)
    for name in _PIXEL_METHODS:
        detection.add_inspector(f"panda3d.core:PNMImage.{name}", PixelCallInspector)
