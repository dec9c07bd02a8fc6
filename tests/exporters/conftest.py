from fleet.conftest import isolate_commands

__all__ = ["isolate_commands"]
