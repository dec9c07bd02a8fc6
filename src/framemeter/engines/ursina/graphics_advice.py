"""Ursina's rows for the rules of graphics findings."""

from framemeter.findings.graphics_advice import SceneGraphFix

ADVICE = (
    SceneGraphFix(
        "Entity",
        "Give those that share a texture one parent `Entity`, call its `combine()`, and put the "
        "texture and any collider on the parent. That makes one mesh of them, so rebuild it when "
        "one must be added or removed.",
        # Ursina visits each entity in every frame, whether or not it has an `update`.
        update_zone="Ursina._update",
    ),
)
