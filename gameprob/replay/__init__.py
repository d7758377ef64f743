"""Runs a function of `rng` once for each way that its draws can fall."""
