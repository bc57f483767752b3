"""People check a random sample of a run's verdicts."""
