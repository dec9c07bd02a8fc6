"""Validates the labels of a capture, such as `build=1.4`."""

from collections.abc import Mapping

MAX_LABELS = 32
MAX_LABEL_LENGTH = 256


def check_labels(labels: object) -> dict[str, str]:
    """Return a copy of `labels` with numbers converted to text and outer spaces removed."""
    if not isinstance(labels, Mapping):
        raise TypeError(f"labels must be a dict such as {{'build': '1.4'}}, not {labels!r:.80}")
    if len(labels) > MAX_LABELS:
        raise ValueError(f"there may be {MAX_LABELS} labels, not {len(labels):,}")
    normalized = {}
    for raw_name, raw_value in labels.items():
        if not isinstance(raw_name, str) or not isinstance(raw_value, (str, int, float)):
            raise TypeError(
                "a label's name must be a str, and its value a str or a number, "
                f"not {raw_name!r:.80} and {raw_value!r:.80}"
            )
        name, value = raw_name.strip(), str(raw_value).strip()
        if max(len(name), len(value)) > MAX_LABEL_LENGTH:
            raise ValueError(f"the label {name[:40]!r} is over {MAX_LABEL_LENGTH} characters long")
        if not name or "=" in name:
            raise ValueError(f"a label needs a name with no '=' in it, not {name!r}")
        if not value:
            raise ValueError(f"the label {name!r} has no value: a label is like build=1.4")
        normalized[name] = value
    return normalized
