"""Python loops over single pixels."""
