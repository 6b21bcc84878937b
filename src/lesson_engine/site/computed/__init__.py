"""Tables and plots in which every cell is a run of the engine."""
