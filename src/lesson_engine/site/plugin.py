"""The MkDocs plugin. It runs every block, joins each part's tabs, and adds the sandbox's files to the site.

A block that is refused, or no longer shows what was declared, is a warning, and mkdocs.yml makes warnings fatal. So
one build reports them all.
"""

import hashlib
import re
import shutil
from html import escape
from pathlib import Path, PurePosixPath

from mkdocs.config.base import LegacyConfig
from mkdocs.config.config_options import ExtraScriptValue
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, get_plugin_logger
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from lesson_engine.report.explain import LESSONS
from lesson_engine.site import glossary, parts
from lesson_engine.site.assets import BuildError, build_assets
from lesson_engine.site.blocks import AuthorError, Block, replace_blocks, replace_in_prose
from lesson_engine.site.downloads import remove_section_markers
from lesson_engine.site.figures import part_sandbox
from lesson_engine.site.library import Context, Library, address_of
from lesson_engine.site.offline import write_service_worker
from lesson_engine.site.rendering import RENDERERS

log = get_plugin_logger("lessons")

APP = "assets/app/"
_EXAMPLE_LINK = re.compile(r"\]\(example:([^)\s]+)\)")
_PLACEHOLDER = re.compile(r"(?:<p>)?LESSONBLOCK(\d+)END(?:</p>)?")


class LessonsPlugin(BasePlugin[LegacyConfig]):  # type: ignore[no-untyped-call]
    serving = False

    def on_startup(self, *, command: str, dirty: bool) -> None:
        self.serving = command == "serve"

    def on_config(self, config: MkDocsConfig) -> None:
        docs = Path(config.docs_dir)
        try:
            self.assets = build_assets(Path(config.config_file_path).parent)
        except BuildError as error:
            raise PluginError(str(error)) from error
        self.library, self.glossary = Library(docs), glossary.Glossary(docs)
        self.drawn: list[str] = []
        self.anchors: dict[str, set[str]] = {}
        # One stylesheet, named by its content, so that no cache can pair it with another deployment's pages.
        self.styles = "\n".join(path.read_text(encoding="utf-8") for path in sorted(docs.glob("stylesheets/*.css")))
        self.stylesheet = f"{APP}course-{hashlib.sha256(self.styles.encode()).hexdigest()[:10]}.css"
        config.extra_css += [self.stylesheet, APP + self.assets.stylesheet]
        script = ExtraScriptValue(APP + self.assets.script)
        script.type = "module"
        config.extra_javascript.append(script)

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        files.append(File.generated(config, self.stylesheet, content=self.styles))
        remove_section_markers(files)

    def on_page_markdown(self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        context = Context(self.library, page.file.src_uri)
        front_matter = page.file.content_string.count("\n") - markdown.count("\n")
        markdown = self._expanded("\n" * front_matter + markdown, context.page, context)
        if "part" not in page.meta:
            return markdown
        page.meta.setdefault("description", escape(page.meta["summary"]))
        tabs = {"sandbox": self._placeholder(part_sandbox(context))}
        for tab, name in parts.TAB_FILES.items():
            file = str(PurePosixPath(context.page).with_name(name))
            if not (path := self.library.docs / file).exists():
                log.warning(f"{context.page} is a part, so it needs {file}")
            tabs[tab] = self._expanded(path.read_text(encoding="utf-8-sig") if path.exists() else "", file, context)
        return parts.joined(markdown, tabs)

    def _expanded(self, markdown: str, file: str, context: Context) -> str:
        def draw(block: Block) -> str:
            try:
                return self._placeholder(RENDERERS[block.kind](block, context))
            except AuthorError as error:
                log.warning(f"{block.place}: {error}")
                return self._placeholder(f'<div class="tl-refusal">{escape(str(error))}</div>')

        def link(found: re.Match[str]) -> str:
            try:
                return f"]({context.source_link(found[1])})"
            except AuthorError as error:
                log.warning(f"{file}: {error}")
                return found[0]

        return replace_in_prose(_EXAMPLE_LINK, link, replace_blocks(markdown, file, draw))

    def _placeholder(self, html: str) -> str:
        """A word that stands for finished HTML until Markdown has done its work."""
        self.drawn.append(html)
        return f"LESSONBLOCK{len(self.drawn) - 1}END"

    def on_page_content(self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        context = Context(self.library, page.file.src_uri)
        if context.page != glossary.PAGE and page.meta.get("glossary", True) and not page.meta.get("sheet"):
            html = self.glossary.marked(html, context.root)
        html = _PLACEHOLDER.sub(lambda found: self.drawn[int(found[1])], parts.with_landings(html))
        if "part" in page.meta:
            html = parts.framed(html, page.meta["part"], len(self.library.parts), page.meta["summary"])
        if page.meta.get("sheet"):
            html = f'<div class="sheet">{html}</div>'
        page.present_anchor_ids = self.anchors[address_of(context.page)] = set(re.findall(r' id="([^"]*)"', html))
        return html

    def on_post_page(self, output: str, /, *, page: Page, config: MkDocsConfig) -> str:
        root = Context(self.library, page.file.src_uri).root
        if "<lesson-sandbox page" in output:
            warm = f'<script type="module" async src="{root}{APP}{self.assets.warm}"></script>'
            output = output.replace("<title>", f"{warm}<title>", 1)
        return self._finished(output, root)

    def on_post_template(self, output_content: str, /, *, template_name: str, config: MkDocsConfig) -> str:
        return self._finished(output_content, config.site_url or "/")

    def _finished(self, html: str, root: str) -> str:
        """The theme's search dialog lacks a name. A preview is never kept for offline use."""
        offline = "" if self.serving else '<meta name="offline" content="service-worker.js">'
        return (
            html.replace('role="dialog">', 'role="dialog" aria-label="Search">', 1)
            .replace('href="NOTICES"', f'href="{root}{APP}{self.assets.notices}"')
            .replace("</head>", f"{offline}</head>", 1)
        )

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        for address in LESSONS.values():
            page, _, anchor = address.partition("#")
            if anchor not in self.anchors.get(page, {anchor}):
                log.warning(f"explanations link to {address}, but no heading has that anchor")
        site = Path(config.site_dir)
        shutil.copytree(self.assets.directory, site / APP, dirs_exist_ok=True)
        write_service_worker(site, sorted(APP + name for name in self.assets.lazy), self.assets.service_worker)
