"""FRAMEMETER_STRESS=full tries 1,000 damaged captures."""

import json
import os
import sys
from pathlib import Path

import pytest

IS_FULL_SIZE = os.environ.get("FRAMEMETER_STRESS") == "full"
FILE_COUNT = 100 if IS_FULL_SIZE else 25


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.parametrize("first_seed", range(0, 1000 if IS_FULL_SIZE else 1, FILE_COUNT))
def test_no_damage_causes_a_traceback_a_hang_or_excessive_memory_use(project, first_seed):
    project.framemeter("demo", "--headless", "--frames", 80, "-o", project.capture)
    result = project.python(
        Path(__file__).with_name("fuzz.py"), project.capture, first_seed, FILE_COUNT
    )
    *failures, totals = result.stdout.splitlines()
    assert failures == []
    # otherwise every damaged file was rejected before it was decoded
    assert json.loads(totals)["success_count"] > FILE_COUNT
