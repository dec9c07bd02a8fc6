"""The JSON output of `framemeter check`."""

from framemeter.budget_check.evaluation import BudgetResult, CheckResult
from framemeter.reporters.json.records import (
    SCHEMA_VERSION,
    JsonObject,
    serialize_cause,
    serialize_cost,
)


def serialize_check(check: CheckResult) -> JsonObject:
    return {
        "schema": SCHEMA_VERSION,
        "passed": check.passed,
        "frames": check.frame_count,
        "series": check.series,
        "budgets": [_serialize_result(result) for result in check.budget_results],
    }


def _serialize_result(result: BudgetResult) -> JsonObject:
    return {
        "key": result.budget.key,
        "name": result.budget.name,
        "statistic": result.budget.statistic,
        "limit": result.budget.limit,
        "value": result.value,
        "passed": result.passed,
        "frames_over": result.frames_over,
        "worst_frame": result.worst_frame,
        "causes": [
            dict(
                serialize_cause(group.cause),
                frames=len(group.frames),
                worst_frame=group.worst.frame,
            )
            for group in result.cause_groups
        ],
        "costs": [serialize_cost(cost) for cost in result.costs],
    }
