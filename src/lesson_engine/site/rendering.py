"""Which function draws each kind of block."""

from collections.abc import Callable

from lesson_engine.site import exercises, figures
from lesson_engine.site.blocks import Block
from lesson_engine.site.computed import anomalies, conflicts, lab, migration
from lesson_engine.site.course import navigation
from lesson_engine.site.diagrams import lesson_map, sequence
from lesson_engine.site.library import Context

RENDERERS: dict[str, Callable[[Block, Context], str]] = {
    "example": figures.example_block,
    "snippet": figures.example_block,
    "sandbox": figures.sandbox_block,
    "sequence": sequence.sequence_block,
    "map": lesson_map.map_block,
    "course": navigation.course_block,
    "exercise": exercises.exercise_block,
    "exercises": exercises.exercises_block,
    "conflicts": conflicts.conflicts_block,
    "blocks": conflicts.blocks_block,
    "anomalies": anomalies.anomalies_block,
    "contention": lab.lab_block,
    "migration": migration.migration_block,
}
