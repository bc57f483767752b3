"""A screening judge made of small models that run on the CPU."""
