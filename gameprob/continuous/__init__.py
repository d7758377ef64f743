"""Chains and games whose states hold real numbers."""
