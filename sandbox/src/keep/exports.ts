/** A timeline for somebody else's page: a frame that runs the script, or one file that needs no engine. */
import { engine } from "../engine/client.ts";
import { siteUrl } from "../engine/runtime.ts";
import { element, find } from "../lesson/dom.ts";
import type { Source } from "../source.ts";
import { shareLink } from "./share.ts";

export async function embedCode(source: Source, title: string): Promise<string> {
  const src = (await shareLink(source)).replace("sandbox/#", "embed/#");
  const frame = element("iframe", { title, width: "700", height: "500" });
  frame.setAttribute("loading", "lazy");
  frame.setAttribute("style", "max-width: 100%; border: 1px solid #8884; border-radius: 8px");
  frame.setAttribute("src", src);
  return frame.outerHTML;
}

export async function timelineFile(source: Source, title: string): Promise<string> {
  const { script, dialect, schema } = source;
  const timeline = await engine.call<string>("export", { script, dialect, schema, format: "html", root: siteUrl });
  const styles = await (await fetch(find<HTMLLinkElement>(document, 'link[href*="/course-"]').href)).text();
  const scheme = document.body.dataset.mdColorScheme === "slate" ? "slate" : "default";
  const link = element("a", { href: await shareLink(source) }, "Open in the sandbox");
  return `<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">${element("title", {}, title).outerHTML}
<style>${styles}</style></head><body class="embed" data-md-color-scheme="${scheme}">
<main class="embed-timeline md-typeset" tabindex="0">${timeline}</main>
<footer class="embed-bar">${link.outerHTML}</footer></body></html>\n`;
}
