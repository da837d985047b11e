"""The numbering in figure captions."""

import re

CAPTION = re.compile(
    r"(?P<prefix>supplementary |extended data |)"
    r"(?:fig(?:ure|ura)?|chart|graph|exhibit|abb(?:ildung)?|图|図)"
    r"\.? ?(?P<number>[A-Z]?\d+(?:[.-]\d+)*)[.:]?",
    re.IGNORECASE,
)


def format_figure_label(caption: str | None, panel_letter: str | None) -> str | None:
    """Return a label such as "Figure 5F", or None if `caption` has no number."""
    if not (match := CAPTION.match(caption or "")):
        return None
    return f"{match['prefix'].title()}Figure {match['number']}{panel_letter or ''}"
