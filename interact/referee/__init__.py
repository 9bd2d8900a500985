"""Hold one match between any two sides, and decide who is to blame."""
