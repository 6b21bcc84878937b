"""The page that other sites put in a frame. It has none of the theme, so that the timeline is all that shows."""

PAGE = "embed/index.html"


def embed_page(stylesheet: str, script: str) -> str:
    """Both addresses are from the site's root."""
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="robots" content="noindex">'
        '<base target="_blank"><title>A timeline of locks</title><link rel="icon" href="../favicon.svg">'
        f'<link rel="stylesheet" href="../{stylesheet}"><script type="module" src="../{script}"></script></head>'
        '<body class="embed" data-md-color-scheme="default">'
        '<main class="embed-timeline md-typeset" tabindex="0" aria-live="polite">Running the script in your browser…'
        '</main><footer class="embed-bar"><span></span><a href="../sandbox/">Open in the sandbox</a></footer>'
        "</body></html>"
    )
