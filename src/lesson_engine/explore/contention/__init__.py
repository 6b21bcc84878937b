"""The contention lab: seeded workers run real SQL against the model, on its virtual clock.

Each worker sells one unit of a random row over and over: it reads the row, does some work in the application, and
writes the row back. Who waits, who fails and which updates are lost is the engine's doing. Only time is assumed here,
as `COST_MODEL` states it.
"""
