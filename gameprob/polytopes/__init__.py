"""Exact integration over regions that are cut out by linear comparisons of real numbers."""
