"""The JSON output of `framemeter bottleneck`."""

from dataclasses import asdict

from framemeter.analysis.bottleneck import CONFIDENCE, Bottleneck
from framemeter.reporters.json.records import SCHEMA_VERSION, JsonObject


def serialize_bottleneck(result: Bottleneck) -> JsonObject:
    return {"schema": SCHEMA_VERSION, "confidence": CONFIDENCE, **asdict(result)}
