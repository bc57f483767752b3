"""Runs the shards of a run on a Dask cluster whose workers share the run folder."""
