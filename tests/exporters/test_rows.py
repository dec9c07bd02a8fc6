import io
import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from framemeter.exporters import rows

powers_of_ten = st.integers(0, 18).flatmap(lambda power: st.integers(10**power - 1, 10**power + 1))


@given(st.lists(powers_of_ten | st.integers(0, 2**62)))
def test_times_are_exact_json_numbers(times_ns):
    file = io.BytesIO()
    prefixes = np.array([b"[%d," % row for row in range(len(times_ns))], object)
    rows.write_rows(file, prefixes, np.array(times_ns, np.int64), b"]\n")
    parsed = [json.loads(line, parse_float=str) for line in file.getvalue().splitlines()]
    assert parsed == [[row, f"{ns // 1000}.{ns % 1000:03}"] for row, ns in enumerate(times_ns)]
