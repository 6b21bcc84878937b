/** `<lesson-mermaid>`: copies or saves the Mermaid text that it holds. */
import { button, download, element } from "./dom.ts";

export class LessonMermaid extends HTMLElement {
  connectedCallback(): void {
    const text = this.textContent ?? "";
    const status = element("span", { role: "status" });
    const copy = async () => {
      try {
        await navigator.clipboard.writeText(text);
        status.textContent = "Copied.";
      } catch {
        status.textContent = "The browser would not copy it. Select the text below instead.";
      }
    };
    const save = () => download(`${this.getAttribute("name")}.mmd`, text);
    this.prepend(element("div", { className: "le-actions" }, button("Copy", copy), button("Save", save), status));
  }
}
