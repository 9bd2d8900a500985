"""Move lines and bytes between two sides. Nothing here knows of verdicts."""
