"""A part's header and four tabs, a lesson's header, and the anchors that let search lead into a tab or a folded block.

Without JavaScript the tabs are links, and their panels follow one another down the page.
"""

import re
from html import escape, unescape

from markdown.extensions.toc import slugify, unique

from lesson_engine.site.course.navigation import up_next
from lesson_engine.site.course.outline import Part
from lesson_engine.site.library import Context, address_of
from lesson_engine.site.markup import ids_in, inline

TABS = {"gist": "Gist", "maps": "Maps", "qa": "Q&A", "sandbox": "Sandbox"}
TAB_FILES = {"maps": "_maps.md", "qa": "_qa.md"}
_TAB_HEADING = re.compile(r'(?=<h2 class="tab-heading" id=")')
_FOLD = re.compile(r"<details[^>]*>\s*<summary>(.*?)</summary>", re.DOTALL)
_TAB_LABEL = re.compile(r'<label for="__tabbed_[^"]*">(.*?)</label>')
_TAB_BLOCK = re.compile(r'<div class="tabbed-block">')


def joined(gist: str, tabs: dict[str, str]) -> str:
    """The Markdown of the whole part. `gist` starts with the part's title."""
    title, _, prose = gist.lstrip().partition("\n")
    contents = {"gist": prose, **tabs}
    sections = (f"## {TABS[tab]} {{#{tab} .tab-heading}}\n\n{contents[tab]}" for tab in TABS)
    return "\n\n".join([title, *sections])


def tabs_of(html: str) -> dict[str, str]:
    return dict(zip(TABS, _TAB_HEADING.split(html)[1:], strict=True))


def framed_part(html: str, part: Part, context: Context) -> str:
    title, tabs = _TAB_HEADING.split(html)[0], tabs_of(html)
    tabs["gist"] += up_next(context)
    links = "".join(f'<a id="tab-{tab}" href="#{tab}">{escape(name)}</a>' for tab, name in TABS.items())
    sections = "".join(f'<section class="part-panel" id="panel-{tab}">{tabs[tab]}</section>' for tab in TABS)
    return (
        f'<div class="essay"><p class="eyebrow">Part {part.number} of {len(context.library.course.parts)}</p>{title}'
        f'<p class="standfirst">{inline(part.gist.summary)}</p>'
        f'<lesson-part><div class="part-bar"><nav class="part-tabs" aria-label="Tabs of this part" data-search-exclude>'
        f"{links}</nav></div>{sections}</lesson-part></div>"
    )


def framed_lesson(html: str, part: Part, context: Context) -> str:
    lesson = context.library.sources[context.page]
    title, end, body = html.partition("</h1>")
    return (
        f'<lesson-page class="essay"><div class="lesson-bar" data-search-exclude><p class="eyebrow">'
        f'<a href="{context.link(address_of(part.gist.page))}">{inline(part.gist.title)}</a> '
        f"<span>Lesson {part.lessons.index(lesson) + 1} of {len(part.lessons)}</span></p></div>"
        f'{title}{end}<p class="standfirst">{inline(lesson.summary)}</p>{body}{up_next(context)}</lesson-page>'
    )


def with_landings(html: str) -> str:
    """Search makes a result of each heading, so each fold and code tab gets an unseen one."""
    taken = ids_in(html)

    def landing(opening: str, title: str) -> str:
        text = re.sub(r"<[^>]*>", "", title)
        anchor = unique(slugify(unescape(text), "-"), taken)
        return f'{opening}<h6 class="landing" id="{anchor}" aria-hidden="true">{text}</h6>'

    labels = iter(_TAB_LABEL.findall(html))
    html = _FOLD.sub(lambda found: landing(found[0], found[1]), html)
    return _TAB_BLOCK.sub(lambda found: landing(found[0], next(labels)), html)
