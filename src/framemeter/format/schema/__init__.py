"""The typed schema of a capture's metadata: enums, record dataclasses and their codec."""
