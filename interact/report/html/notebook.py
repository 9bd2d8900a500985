"""A result as a fragment for Jupyter: small, without scripts, in the notebook's own colours."""

from interact.report.html.rendering import render


def fragment(kind: str, outcome: object) -> str:
    """``kind`` is "match", "campaign" or "package"."""
    return render("notebook.html", kind=kind, outcome=outcome)
