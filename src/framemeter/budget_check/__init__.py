"""Checks a capture against budgets, for `framemeter check` and the pytest fixture."""
