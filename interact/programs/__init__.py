"""Build, start, watch and stop programs, and read what their exits mean."""
