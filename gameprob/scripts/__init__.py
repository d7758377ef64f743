"""Runs a whole script, and solves each of its loops of trials as a program."""
