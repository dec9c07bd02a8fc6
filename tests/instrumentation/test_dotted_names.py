import json
import sys

from framemeter.instrumentation.dotted_names import resolve_dotted_name


def test_a_name_resolves_from_its_module_or_from_a_root():
    assert resolve_dotted_name("json.decoder:JSONDecoder.decode") is json.JSONDecoder.decode
    assert resolve_dotted_name("JSONDecoder.decode", json) is json.JSONDecoder.decode


def test_a_missing_name_is_none_and_nothing_is_imported():
    class MissingModule:
        def __getattr__(self, name):
            raise NotImplementedError

    assert resolve_dotted_name("json:missing.__class__") is None
    assert resolve_dotted_name("Font", MissingModule()) is None
    assert resolve_dotted_name("this:s") is None
    assert "this" not in sys.modules
