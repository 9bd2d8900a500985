"""Solvers for mahjong."""
