"""Turns a simulation, with its loops and objects, into the rules of one chain."""
