"""Solvers for the problems that ship with interact."""
