/** The reader's own schema, folded away above the script, so that the script starts at line 1. */
import { useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Mistake } from "../editor/editor.ts";
import { readSchemaFile } from "../keep/files.ts";
import type { Source } from "../source.ts";
import { ScriptEditor } from "./ScriptEditor.tsx";

const HINTS = {
  postgres: "Paste the output of pg_dump, a structure.sql or an install script, as it is.",
  mysql: "Paste the output of mysqldump or SHOW CREATE TABLE, or an install script, as it is.",
};

interface Props {
  source: Source;
  mistakes: Mistake[];
  onChange(schema: string): void;
  onRun(): void;
  onError(error: Error): void;
}

function sizeOf(schema: string): string {
  const lines = schema.trimEnd().split("\n").length;
  return `${lines.toLocaleString("en")} ${lines === 1 ? "line" : "lines"}, run before the script`;
}

export function SchemaPane({ source, mistakes, onChange, onRun, onError }: Props) {
  const { schema = "" } = source;
  const [open, setOpen] = useState(false);
  const chooser = useRef<HTMLInputElement>(null);
  const id = useId();
  const size = useMemo(() => (schema ? sizeOf(schema) : "Paste or open your own dump"), [schema]);
  useLayoutEffect(() => {
    if (mistakes.length) setOpen(true);
  }, [mistakes]);

  function replaceWith(text: string): void {
    onChange(text);
    onRun();
  }

  function openFile(input: HTMLInputElement): void {
    const file = input.files?.[0];
    if (file) readSchemaFile(file).then(replaceWith, onError);
    input.value = "";
  }

  return (
    <section class={open ? "sb-schema is-open" : "sb-schema"} aria-label="Schema pane">
      <div class="sb-schema-bar">
        <button type="button" class="sb-fold" aria-expanded={open} aria-controls={id} onClick={() => setOpen(!open)}>
          <b>Schema</b> <span class="sb-quiet">{size}</span>
        </button>
        {open && schema && (
          <button type="button" class="sb-link" onClick={() => replaceWith("")}>
            Remove
          </button>
        )}
        <button type="button" class="sb-link" onClick={() => chooser.current?.click()}>
          Open a file…
        </button>
        <input hidden type="file" name="schema" ref={chooser} onChange={(event) => openFile(event.currentTarget)} />
      </div>
      <div id={id} class="sb-schema-text">
        {open && (
          <ScriptEditor
            source={{ ...source, script: schema }}
            label="Schema"
            hint={HINTS[source.dialect]}
            takeFocus={!schema}
            {...{ mistakes, onChange, onRun }}
          />
        )}
      </div>
    </section>
  );
}
