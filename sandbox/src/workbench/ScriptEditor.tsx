/** Keeps a CodeMirror editor in step with the workbench. */
import { useLayoutEffect, useRef } from "preact/hooks";
import { createEditor, type Editor, type Mistake } from "../editor/editor.ts";
import type { Lines } from "../editor/marks.ts";
import type { Source } from "../source.ts";

interface Props {
  source: Source;
  label?: string;
  hint?: string;
  mistakes: Mistake[];
  lines?: Lines;
  takeFocus?: boolean;
  onChange(text: string): void;
  onRun(): void;
}

export function ScriptEditor(props: Props) {
  const { source, mistakes, lines } = props;
  const language = source.language === "python" ? "python" : source.dialect;
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    if (!parent.current) return;
    const created = createEditor(parent.current, {
      text: source.script,
      language,
      label: props.label ?? "Script",
      hint: props.hint,
      onChange: (text) => latest.current.onChange(text),
      onRun: () => latest.current.onRun(),
    });
    editor.current = created;
    if (props.takeFocus) created.focus();
    return created.destroy;
  }, []);
  useLayoutEffect(() => editor.current?.setText(source.script), [source.script]);
  useLayoutEffect(() => editor.current?.setLanguage(language), [language]);
  useLayoutEffect(() => editor.current?.underline(mistakes), [mistakes]);
  useLayoutEffect(() => editor.current?.follow(lines), [lines]);

  return <div class="sb-editor" ref={parent} />;
}
