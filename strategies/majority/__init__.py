"""Solvers for majority."""
