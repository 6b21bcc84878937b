/** New, open, save, export and delete. */
import { useEffect, useRef } from "preact/hooks";
import { engine } from "../engine/client.ts";
import { deleteDraft } from "../keep/drafts.ts";
import { embedCode, timelineFile } from "../keep/exports.ts";
import { readScriptFile, saveFile, withDatabase } from "../keep/files.ts";
import { titleOf } from "../source.ts";
import type { Notice } from "./Notice.tsx";
import { BLANK, type Document, fromPreset } from "./useDocument.ts";

const EXPORTS = [
  { format: "markdown", label: "Markdown for a bug report", extension: "md" },
  { format: "mermaid", label: "Mermaid sequence diagram", extension: "mmd" },
  { format: "psql", label: "Steps for real terminals", extension: "txt" },
  { format: "spec", label: "isolationtester spec", extension: "spec" },
  { format: "svg", label: "Timeline as a picture (SVG)", extension: "svg" },
];

interface Props {
  document: Document;
  choose(document: Document): void;
  onNotice(notice: Notice): void;
}

export function FileMenu({ document: { source, original, draft }, choose, onNotice }: Props) {
  const menu = useRef<HTMLDetailsElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const { script, dialect, language, schema } = source;
  const extension = language === "sql" ? "sql" : "py";
  const complain = (error: Error) => onNotice({ text: error.message, error: true });

  function close(): void {
    menu.current?.removeAttribute("open");
    menu.current?.querySelector("summary")?.focus();
  }

  useEffect(() => {
    const dismiss = (event: Event) => {
      if (!menu.current?.open) return;
      if (event instanceof KeyboardEvent && event.key === "Escape") close();
      else if (!menu.current.contains(event.target as Node)) menu.current.open = false;
    };
    const listening = new AbortController();
    for (const type of ["pointerdown", "focusin", "keydown"]) addEventListener(type, dismiss, listening);
    return () => listening.abort();
  }, []);

  function item(label: string, act: () => unknown) {
    const onClick = () => {
      close();
      act();
    };
    return (
      <button type="button" onClick={onClick}>
        {label}
      </button>
    );
  }

  function openFile(input: HTMLInputElement): void {
    const file = input.files?.[0];
    if (file) readScriptFile(file, dialect).then((preset) => choose(fromPreset(preset)), complain);
    input.value = "";
  }

  function exportAs({ format, extension }: (typeof EXPORTS)[number]): void {
    const exported = engine.call<string>("export", { script, dialect, schema, format });
    exported.then((text) => saveFile(titleOf(source, original), extension, text), complain);
  }

  async function exportPage(): Promise<void> {
    const title = titleOf(source, original);
    saveFile(title, "html", await timelineFile(source, title));
  }

  async function embed(): Promise<void> {
    onNotice({ text: "Paste this into your page.", link: await embedCode(source, titleOf(source, original)) });
  }

  function remove(id: string): void {
    if (!confirm("Delete this draft? That cannot be undone.")) return;
    deleteDraft(id);
    choose(fromPreset({ ...original }));
  }

  return (
    <details class="sb-menu" ref={menu}>
      <summary class="le-button">File</summary>
      <div class="sb-menu-items">
        {item("New SQL script", () => choose(fromPreset({ ...BLANK, dialect })))}
        {item("New Python snippet", () => choose(fromPreset({ ...BLANK, title: "New snippet", language: "python" })))}
        {item("Open…", () => chooser.current?.click())}
        {item(`Save as .${extension}`, () => saveFile(titleOf(source, original), extension, withDatabase(source)))}
        {schema && item("Save the schema", () => saveFile("schema", "sql", schema))}
        {draft && item("Delete this draft", () => remove(draft.id))}
        {language === "sql" && <p>Export</p>}
        {language === "sql" && EXPORTS.map((each) => item(each.label, () => exportAs(each)))}
        {language === "sql" && item("Timeline as one page (HTML)", () => exportPage().catch(complain))}
        {language === "sql" && item("Embed", () => embed().catch(complain))}
      </div>
      <input
        hidden
        type="file"
        accept=".sql,.py,.txt"
        ref={chooser}
        onChange={(event) => openFile(event.currentTarget)}
      />
    </details>
  );
}
