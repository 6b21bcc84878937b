/** `<lesson-example>`: a transcript made at build time, or a stage, which gives way to an editor when the reader asks. */
import { engine } from "../engine/client.ts";
import { shareLink } from "../keep/share.ts";
import { type Preset, sourceIn } from "../source.ts";
import type { LessonStage } from "../stage/element.tsx";
import { loadWorkbench } from "./load.ts";

export class LessonExample extends HTMLElement {
  #started = false;

  connectedCallback(): void {
    const attributes = Object.fromEntries(Array.from(this.attributes, ({ name, value }) => [name, value]));
    const source = sourceIn({ dialect: "postgres", language: "sql", ...attributes });
    if (this.#started || !source) return;
    this.#started = true;
    const caption = this.closest("figure")?.querySelector("figcaption")?.firstChild?.textContent;
    const example: Preset = { ...source, title: caption?.trim() || "Example" };

    const edit = Object.assign(document.createElement("button"), {
      type: "button",
      className: "le-button",
      textContent: "Edit and run",
    });
    const open = Object.assign(document.createElement("a"), { textContent: "Open in the sandbox" });
    const bar = Object.assign(document.createElement("div"), { className: "sb-invitation" });
    bar.append(edit, open);
    const built = [...this.children] as HTMLElement[];
    const host = Object.assign(document.createElement("div"), { hidden: true });
    const stage = this.querySelector<LessonStage>("lesson-stage");
    (stage ?? this.lastElementChild)?.after(bar);
    this.append(host);
    shareLink(source).then((link) => open.setAttribute("href", link));

    // A pointer that only scrolls past an example shows no intent. One that reaches its buttons does.
    const warm = () => source.language === "sql" && engine.warm();
    bar.addEventListener("pointerenter", warm, { once: true });
    bar.addEventListener("focusin", warm, { once: true });
    edit.addEventListener("click", async () => {
      const opens = Boolean(host.hidden);
      for (const each of built) each.hidden = opens;
      host.hidden = !opens;
      edit.textContent = opens ? "Close the editor" : "Edit and run";
      if (host.childElementCount > 0) return bar.scrollIntoView({ block: "nearest" });
      const editor = `${location.pathname}#${this.closest("[id]")?.id}`;
      const staging = stage?.player.director.source.staging;
      (await loadWorkbench(host))?.mount(host, { kind: "example", presets: [example], editor, staging });
    });
  }
}
