"""PostgreSQL's isolation tests: the .spec format, and a run that prints what isolationtester does."""
