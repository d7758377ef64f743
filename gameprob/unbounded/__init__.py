"""Models with infinitely many states whose answers are algebraic: random walks and branching processes."""
