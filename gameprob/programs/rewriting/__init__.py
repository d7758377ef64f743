"""Rewrites a function so that it can stop before any statement or call, and go on from there."""
