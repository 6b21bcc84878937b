/** The script editor. Tab is left unbound, so that it moves the focus on and the editor is no trap. */
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { whenShorter } from "../resize.ts";
import { currentLines, type Lines, sessionLabels, setCurrentLines } from "./marks.ts";
import { mysql, postgres } from "./sql.ts";

export type Language = "postgres" | "mysql" | "python";

/** Offsets count UTF-16 units, as JavaScript does. */
export interface Mistake {
  start: number;
  end: number;
  message: string;
  /** Whether the offsets are into the schema, and not the script. */
  inSchema?: boolean;
}

export interface EditorOptions {
  text: string;
  language: Language;
  label: string;
  /** What an empty SQL editor shows. */
  hint?: string;
  onRun?: () => void;
  onChange?: (text: string) => void;
}

export interface Editor {
  text(): string;
  /** One change that the reader can undo. */
  setText(text: string): void;
  setLanguage(language: Language): void;
  underline(mistakes: Mistake[]): void;
  follow(lines: Lines | undefined): void;
  focus(): void;
  destroy(): void;
}

const SQL_HINT = "CREATE TABLE …;\n\nA: BEGIN;\nB: …";
const LANGUAGES: Record<Language, (hint?: string) => Extension> = {
  postgres: (hint = SQL_HINT) => [postgres, sessionLabels, placeholder(hint)],
  mysql: (hint = SQL_HINT) => [mysql, sessionLabels, placeholder(hint)],
  python: () => python(),
};

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: "var(--le-keyword)" },
  { tag: tags.string, color: "var(--le-string)" },
  { tag: tags.number, color: "var(--le-number)" },
  { tag: tags.comment, color: "var(--le-comment)" },
]);

export function createEditor(parent: HTMLElement, options: EditorOptions): Editor {
  const language = new Compartment();
  const run = () => {
    options.onRun?.();
    return true;
  };
  const view = new EditorView({
    parent,
    doc: options.text,
    extensions: [
      keymap.of([{ key: "Mod-Enter", run }, { key: "Ctrl-Enter", run }, ...defaultKeymap, ...historyKeymap]),
      language.of(LANGUAGES[options.language](options.hint)),
      history(),
      lineNumbers(),
      bracketMatching(),
      syntaxHighlighting(colours),
      currentLines,
      EditorView.lineWrapping,
      EditorView.editorAttributes.of({ class: "sb-code" }),
      EditorView.contentAttributes.of({ "aria-label": options.label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && options.onChange?.(state.doc.toString())),
    ],
  });

  /** Scrolls the editor alone: CodeMirror's own way would also move the page from under the reader. */
  function reveal(position: number): void {
    const { top, bottom } = view.lineBlockAt(position);
    const { scrollTop, clientHeight } = view.scrollDOM;
    if (top < scrollTop || bottom > scrollTop + clientHeight - 24) view.scrollDOM.scrollTop = top - clientHeight / 2;
  }

  const unwatch = whenShorter(view.scrollDOM, () => {
    const current = view.state.field(currentLines).iter();
    if (current.value) reveal(current.from);
  });

  return {
    text: () => view.state.doc.toString(),
    setText(text) {
      const old = view.state.doc.toString();
      if (text === old) return;
      let from = 0;
      while (from < old.length && old[from] === text[from]) from++;
      view.dispatch({ changes: { from, to: old.length, insert: text.slice(from) } });
    },
    setLanguage: (name) => view.dispatch({ effects: language.reconfigure(LANGUAGES[name](options.hint)) }),
    underline(mistakes) {
      const within = (offset: number) => Math.min(offset, view.state.doc.length);
      const diagnostics = mistakes.map(({ start, end, message }) => ({
        from: within(start),
        to: within(end),
        severity: "error" as const,
        message,
      }));
      view.dispatch(setDiagnostics(view.state, diagnostics));
      if (diagnostics[0]) reveal(diagnostics[0].from);
    },
    follow(lines) {
      view.dispatch({ effects: setCurrentLines.of(lines) });
      if (lines && lines.first <= view.state.doc.lines) reveal(view.state.doc.line(lines.first).from);
    },
    focus: () => view.focus(),
    destroy() {
      unwatch();
      view.destroy();
    },
  };
}
