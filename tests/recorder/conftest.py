import pytest

import framemeter as fm


class Recorder:
    """Records in this process, and reads back what was recorded."""

    def __init__(self, path):
        self.path = path

    def __call__(self, **options):
        return fm.record(self.path, **options)

    @property
    def capture(self):
        return fm.load(self.path)

    def list_zone_paths(self, thread="MainThread", kinds=("function", "zone", "decorated")):
        """Lists the test's own zones in order, as "outer/inner", with "~" if resumed."""
        capture = self.capture
        paths = []
        for thread_id in [
            thread_id for thread_id, name in capture.threads.items() if name == thread
        ]:
            for zones in capture.read_zones(thread_id, 0, capture.duration_ns):
                stack = []
                for site_id, depth, resumed in zip(
                    zones.site, zones.depth, zones.resumed, strict=True
                ):
                    site = capture.sites[site_id]
                    is_included = site.is_user_code and site.kind in kinds
                    stack[depth:] = [site.name.rpartition("<locals>.")[2] if is_included else None]
                    if is_included:
                        paths.append("/".join(filter(None, stack)) + "~" * int(resumed))
        return paths

    def get_zone_totals(self):
        from framemeter.analysis.zone_totals import compute_zone_totals

        return {
            z.site.name.rpartition("<locals>.")[2]: z for z in compute_zone_totals(self.capture)
        }


@pytest.fixture
def recorder(tmp_path):
    yield Recorder(tmp_path / "test.fmeter")
    fm.stop()
