"""The wait-for graph, in which each waiter has one edge: to the blocker that InnoDB remembers for it.

So a cycle through a second holder of a shared lock stays unseen until the first holder has gone.
"""

from collections.abc import Callable, Mapping, Sequence

from lesson_engine.dialects.innodb.locks.modes import Request
from lesson_engine.dialects.innodb.storage.transactions import Transaction

Graph = Mapping[Transaction, Request]


def _chain(graph: Graph, start: Transaction) -> list[Request]:
    """The waits that lead on from this one, until they end or come round."""
    chain: dict[Transaction, Request] = {}
    while start in graph and start not in chain:
        chain[start] = graph[start]
        start = graph[start].blocker
    return list(chain.values())


def find_cycle(graph: Graph) -> list[Request]:
    """A cycle whose last wait is the one that began last, or nothing."""
    for request in sorted(graph.values(), key=lambda request: -request.number):
        chain = _chain(graph, request.lock.owner)
        if chain[-1].blocker is request.lock.owner:
            return [*chain[1:], request]
    return []


# --8<-- [start:victim]
def choose_victim(cycle: Sequence[Request], weight: Callable[[Transaction], int]) -> Request:
    """The lightest transaction, and among equals the one latest in the cycle."""
    return min(reversed(cycle), key=lambda request: weight(request.lock.owner))
    # --8<-- [end:victim]


def schedule_weights(graph: Graph, waits_begun: int) -> dict[Transaction, int]:
    """Each waiter counts for itself and for all who wait behind it. One that was often overtaken counts for more."""
    weights = dict.fromkeys(graph, 0)
    for waiter, request in graph.items():
        own = len(graph) if request.number + 2 * len(graph) < waits_begun else 1
        for ahead in _chain(graph, waiter):
            weights[ahead.lock.owner] += own
    return weights
