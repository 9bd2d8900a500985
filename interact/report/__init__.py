"""Show results: on a terminal, as JSON, as a page."""
