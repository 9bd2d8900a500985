"""ICPC and Polygon packages, and programs that run without this library."""
