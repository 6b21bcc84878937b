"""From a deadlock report to a script that reproduces it, and to fixes that the search has proved.

    reading/   reports and logs, as people paste them, to a `Deadlock` and its `Logged` statements
    sql/       what a statement touches, and edits to its text
    schema/    the reader's tables or inferred ones, and rows for them
    search/    the earlier statements, from a log or by guessing, until a run gives the report's own locks
    fixes/     changes to that script, kept only if they do the same work and no order of them deadlocks

Nothing here decides by rule what deadlocks. Rules only propose, and a run of the model accepts or rejects.
"""
