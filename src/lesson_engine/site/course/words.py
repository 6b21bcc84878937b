"""Counts the words that a page shows before the reader opens anything."""

from html.parser import HTMLParser

LIMIT = 1_500

_VOID = frozenset(("br", "hr", "img", "input", "link", "meta", "wbr"))
_UNSEEN_TAGS = frozenset(("script", "style", "noscript", "template"))
_UNSEEN_CLASSES = frozenset(("landing", "headerlink", "narrow", "cell-script", "tl-head", "without-script"))
"""Hidden headings and links, a diagram's second size, a table's scripts, and what only shows without JavaScript."""


def words_shown(html: str) -> int:
    counter = _Counter()
    counter.feed(html)
    return sum(any(map(str.isalnum, word)) for word in "".join(counter.text).split())


class _Counter(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text: list[str] = []
        self.shown = [(True, False)]
        """For each open element, whether it is shown, and whether it is a closed fold."""
        self.first_tab = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in ("a", "b", "code", "em", "span", "strong"):
            self.text.append(" ")
        if tag in _VOID:
            return
        attributes = dict(attrs)
        classes = set((attributes.get("class") or "").split())
        shown, folded = self.shown[-1]
        hidden = tag in _UNSEEN_TAGS or "hidden" in attributes or classes & _UNSEEN_CLASSES
        other_tab = "tabbed-block" in classes and not self.first_tab
        self.first_tab = "tabbed-content" in classes
        shown = shown and not hidden and not other_tab and (not folded or tag == "summary")
        self.shown.append((shown, tag == "details" and "open" not in attributes))

    def handle_endtag(self, tag: str) -> None:
        if tag not in _VOID:
            self.shown.pop()

    def handle_data(self, data: str) -> None:
        if self.shown[-1] == (True, False):
            self.text.append(data)
