"""MySQL's grammar, as the rules of the shared parser that it spells differently. Each file adds one topic."""
