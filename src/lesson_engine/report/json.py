"""What `--json` prints. Every key here is public, and is listed in the command-line reference."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lesson_engine.model.events import LockRequest
from lesson_engine.model.server import Message, Result
from lesson_engine.report.declarations import warnings
from lesson_engine.report.explain import Explanation, explain
from lesson_engine.report.inner import InnerStatement, Insides
from lesson_engine.script.transcript import Refused, Step, Transcript

if TYPE_CHECKING:
    from lesson_engine.explore.outcomes import Exploration
    from lesson_engine.report.verdict import Verdict

Json = dict[str, Any]


def transcript_json(transcript: Transcript) -> Json:
    explanations, insides = explain(transcript), Insides(transcript)
    return {
        "refused": refused_json(transcript.refused),
        "steps": [
            _step(step, explanations[step.number], insides.by_step.get(step.number, [])) for step in transcript.steps
        ],
        "warnings": warnings(transcript),
        "opaque": [
            {"kind": one.kind, "name": one.name, "reason": one.reason, "line": made.line, "in_schema": made.in_schema}
            for made in transcript.opaque
            for one in made.opaque
        ],
    }


def exploration_json(exploration: "Exploration", verdict: "Verdict", false_declarations: Sequence[str]) -> Json:
    from lesson_engine.explore.findings import findings

    places = {id(outcome): place for place, outcome in enumerate(exploration.outcomes)}
    return {
        "refused": refused_json(exploration.refused),
        "complete": exploration.complete,
        "grain": exploration.grain,
        "retries": exploration.retries,
        "plans": exploration.tried_plans,
        "orders": exploration.orders,
        "sessions": list(exploration.sessions),
        "verdict": verdict.headline,
        "findings": [
            {
                "kind": finding.kind,
                "session": finding.step.session,
                "line": finding.step.line,
                "error": finding.step.error and _message(finding.step.error),
                "orders": finding.orders,
                "outcome": places[id(finding.simplest)],
            }
            for finding in findings(exploration)
        ],
        "warnings": list(false_declarations),
        "outcomes": [
            {
                "script": outcome.script,
                "failed": outcome.failed,
                "deadlock": outcome.deadlock,
                "serialization_failure": outcome.serialization_failure,
                "endless_wait": outcome.endless_wait,
                "serial": outcome.is_serial,
                "plans": [{"line": line, "plan": plan} for line, plan in outcome.plans],
            }
            for outcome in exploration.outcomes
        ],
    }


def refused_json(refused: Refused | None) -> Json | None:
    if refused is None:
        return None
    answer: Json = {"line": refused.line, "message": refused.message}
    if refused.in_schema:
        answer["in_schema"] = True
    if refused.others:
        answer["others"] = [refused_json(other) for other in refused.others]
    return answer


def _step(step: Step, explanations: list[Explanation], inner: list[InnerStatement]) -> Json:
    result = step.result or Result()
    return {
        "session": step.session,
        "line": step.line,
        "sql": step.text if step.sql is None else step.sql,
        "status": step.status,
        "ended_after": step.ended_after,
        "blocked_by": sorted(step.blocked_by),
        "error": None if result.error is None else _message(result.error),
        "notices": [_message(notice) for notice in result.notices],
        "tag": result.tag,
        "rowcount": result.rowcount,
        "columns": None if result.columns is None else list(result.columns),
        "rows": None if result.rows is None else [list(row) for row in result.rows],
        "locks": [_lock(request) for request in step.locks],
        "inner": [_inner(statement) for statement in inner],
        "check": step.check,
        "explanation": " ".join(explanation.text for explanation in explanations) or None,
    }


def _inner(statement: InnerStatement) -> Json:
    began, caller = statement.began, statement.began.caller
    return {
        "kind": caller.kind,
        "name": caller.name or None,
        "function": caller.function or None,
        "line": began.line,
        "sql": began.sql,
        "depth": statement.depth,
        "status": statement.status,
        "rows": statement.ended and statement.ended.rows,
        "locks": [_lock(event) for event in statement.events if isinstance(event, LockRequest)],
    }


def _message(message: Message) -> Json:
    return {"code": message.code, "message": message.message}


def _lock(request: LockRequest) -> Json:
    return {"target": str(request.target), "mode": request.mode, "outcome": request.outcome}
