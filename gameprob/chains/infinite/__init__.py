"""Chains whose states are too many to list: they have no bound, or hold real numbers."""
