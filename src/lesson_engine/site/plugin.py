"""The MkDocs plugin. It runs every block, joins each part's tabs, and adds the sandbox's files to the site.

A block that is refused, or no longer shows what was declared, is a warning, and mkdocs.yml makes warnings fatal. So
one build reports them all.
"""

import hashlib
import shutil
from html import escape
from pathlib import Path

from jinja2 import Environment, pass_context
from jinja2.runtime import Context as TemplateContext
from mkdocs.config.base import LegacyConfig
from mkdocs.config.config_options import ExtraScriptValue
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, get_plugin_logger
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from mkdocs.utils import write_file

from lesson_engine.report.explain import LESSONS
from lesson_engine.site.assets import BuildError, build_assets
from lesson_engine.site.course import navigation
from lesson_engine.site.course.addresses import Addresses, released
from lesson_engine.site.library import Context
from lesson_engine.site.pages import Pages, without_front_matter
from lesson_engine.site.published import embed
from lesson_engine.site.published.downloads import remove_section_markers
from lesson_engine.site.published.offline import write_service_worker

log = get_plugin_logger("lessons")

APP = "assets/app/"
SEARCH_ON_FOCUS = """<script>{
  const { open, send } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, url, ...rest) {
    open.call(this, method, url, ...rest);
    if (String(url).endsWith("search_index.json") && !location.search) {
      this.send = () => document.forms.search.addEventListener("focusin", () => send.call(this), { once: true });
    }
  };
}</script>"""
"""The theme downloads and indexes the whole site as a page loads, and has no setting to put that off. On the sandbox's
page it would hold up the engine."""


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
        self.pages = Pages(docs, log.warning)
        self.library = self.pages.library
        config.nav = navigation.with_lessons(config.nav or [], self.library.course)
        config.theme.dirs.insert(0, str(Path(navigation.__file__).with_name("templates")))
        # One stylesheet, named by its content, so that no cache can pair it with another deployment's pages.
        self.styles = "\n".join(path.read_text(encoding="utf-8") for path in sorted(docs.glob("stylesheets/*.css")))
        self.stylesheet = f"{APP}course-{hashlib.sha256(self.styles.encode()).hexdigest()[:10]}.css"
        config.extra_css += [self.stylesheet, APP + self.assets.stylesheet]
        script = ExtraScriptValue(APP + self.assets.script)
        script.type = "module"
        config.extra_javascript.append(script)

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        files.append(File.generated(config, self.stylesheet, content=self.styles))
        page = embed.embed_page(self.stylesheet, APP + self.assets.embed)
        files.append(File.generated(config, embed.PAGE, content=page))
        remove_section_markers(files)

    def on_page_markdown(self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        if "summary" in page.meta:
            page.meta.setdefault("description", escape(page.meta["summary"].replace("`", "")))
        if self.library.course.part_of(page.file.src_uri):
            page.meta["hide"] = ["toc", "footer"]
        return self.pages.markdown(page.file.src_uri, without_front_matter(page.file.content_string, markdown))

    def on_page_content(self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        return self.pages.html(page.file.src_uri, html)

    def on_env(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        """Every page is converted by now, so it is known where each anchor is."""
        addresses = Addresses(self.library, self.pages.anchors)
        promised = released(self.library.docs)
        for address in LESSONS.values():
            if self.library.course.parts and not addresses.find(address):
                log.warning(f"explanations link to {address}, but the site has no such address")
        for page in (file.page for file in files.documentation_pages() if file.page):
            context = Context(self.library, page.file.src_uri)
            html, dead = addresses.relinked(page.content or "", context)
            page.content = html + addresses.forwards(promised, context)
            for address in dead:
                log.warning(f"{context.page} links to {address}, but nothing has that anchor")
        env.globals["sidebar"] = self._sidebar

    @pass_context
    def _sidebar(self, template: TemplateContext) -> str:
        page = template["page"].file.src_uri if template["page"] else ""
        root = f"{template['base_url'].rstrip('/')}/"
        return navigation.sidebar(template["nav"], self.library.course, root, page)

    def on_post_page(self, output: str, /, *, page: Page, config: MkDocsConfig) -> str:
        root = Context(self.library, page.file.src_uri).root
        if "<lesson-sandbox page" in output:
            warm = f'<script type="module" async src="{root}{APP}{self.assets.warm}"></script>'
            early = "".join(f'<link rel="modulepreload" href="{root}{APP}{name}">' for name in self.assets.workbench)
            output = output.replace("<title>", f"{warm}{early}{SEARCH_ON_FOCUS}<title>", 1)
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
        site = Path(config.site_dir)
        shutil.copytree(self.assets.directory, site / APP, dirs_exist_ok=True)
        for name, text in self.library.files.items():
            write_file(text.encode(), str(site / name))
        write_service_worker(site, sorted(APP + name for name in self.assets.lazy), self.assets.service_worker)
