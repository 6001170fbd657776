"""A report's page within a notebook."""

import html


def framed(page: str) -> str:
    """The frame keeps the page's styles from the rest of the notebook."""
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="width: 100%; height: 720px; border: 0"></iframe>'
