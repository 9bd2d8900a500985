"""Channels, verdicts, results, transcripts and problems: no I/O and no event loop."""
