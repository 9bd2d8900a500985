"""Solvers for find-array."""
