"""Panda3D's rows for the rules of graphics findings."""

from framemeter.findings.graphics_advice import SceneGraphFix

ADVICE = (
    SceneGraphFix(
        None,
        "Put them under one node, and call its `clear_model_nodes()` and `flatten_strong()`. If "
        "some must move later, use a `RigidBodyCombiner`.",
    ),
)
