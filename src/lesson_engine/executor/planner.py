"""The way into the executor: turns one statement's queries into plans."""

from collections.abc import Iterator, Sequence

from lesson_engine.executor.common_tables import with_common_tables
from lesson_engine.executor.plan import Access, QueryPlan, Row, Run
from lesson_engine.executor.planning import Planning
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.select import SelectPlanner, plan_select
from lesson_engine.executor.subqueries import bind_subquery
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound
from lesson_engine.sql.syntax.expressions import Subquery
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.types import Type


class Planner(Planning):
    selector = SelectPlanner
    """What plans each SELECT. A database that joins tables by rules of its own has a subclass."""

    def __init__(self, access: Access, parameter_types: Sequence[Type] = ()) -> None:
        super().__init__(access, parameter_types)
        self.root = Scope(self)

    def query(self, query: Query, parent: Scope) -> QueryPlan:
        return with_common_tables(query, parent, lambda scope: plan_select(query, scope, self.selector))

    def finished(self, plan: QueryPlan) -> QueryPlan:
        """The whole statement: writers in WITH run to their end, whether or not the main query read them."""
        if not self.writers:
            return plan

        def rows(run: Run) -> Iterator[Wait | Row]:
            yield from plan.rows(run)
            for writer in reversed(self.writers):
                yield from (wait for wait in writer.rows(run) if isinstance(wait, Wait))

        return QueryPlan(plan.columns, rows)

    def subquery(self, node: Subquery, scope: Scope) -> Bound:
        return bind_subquery(node, scope)
