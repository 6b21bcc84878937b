/** Run, Stop and Reset; which script; which database; and the ways out. */
import { useState } from "preact/hooks";
import { type Draft, listDrafts } from "../keep/drafts.ts";
import { shareLink } from "../keep/share.ts";
import { DIALECTS, type Dialect, type Preset, sameSource, titleOf } from "../source.ts";
import { FileMenu } from "./FileMenu.tsx";
import type { Notice } from "./Notice.tsx";
import { type Document, fromDraft, fromPreset } from "./useDocument.ts";
import type { Kind } from "./Workbench.tsx";

interface Props {
  kind: Kind;
  presets: Preset[];
  document: Document;
  running: boolean;
  choose(document: Document): void;
  onRun(): void;
  onStop(): void;
  onDialect(dialect: Dialect): void;
  onNotice(notice: Notice): void;
}

/** The release of each server that the engine models. The build takes them from the engine. */
declare const VERSIONS: Record<string, string>;

const RUN_KEYS = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl Enter";
const WHEN = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

export function Toolbar({ kind, presets, document, running, choose, onRun, onStop, onDialect, onNotice }: Props) {
  const { source, original, draft } = document;

  function reset(): void {
    choose(fromPreset(original));
    if (draft)
      onNotice({ text: "Back to the original. Your edits are kept under Your drafts, in the sandbox's list." });
  }

  async function share(): Promise<void> {
    const link = await shareLink(source);
    try {
      await navigator.clipboard.writeText(link);
      onNotice({
        text: `Link copied. The script ${source.schema ? "and its schema are" : "is"} inside the link, and nothing was uploaded.`,
      });
    } catch {
      onNotice({ text: "Copy this link:", link });
    }
  }

  return (
    <div class="sb-toolbar">
      <div class="sb-group">
        <button type="button" class="le-button primary" aria-keyshortcuts="Control+Enter Meta+Enter" onClick={onRun}>
          Run<small aria-hidden="true">{RUN_KEYS}</small>
        </button>
        <button type="button" class="le-button" disabled={!running} onClick={onStop}>
          Stop
        </button>
        <button type="button" class="le-button" disabled={sameSource(source, original)} onClick={reset}>
          Reset
        </button>
      </div>
      {kind !== "example" && <Picker {...{ presets, document, choose }} />}
      {source.language === "sql" && (
        <fieldset class="sb-switch" aria-label="Database">
          {Object.entries(DIALECTS).map(([dialect, name]) => (
            <button
              key={dialect}
              type="button"
              title={`A model of ${name} ${VERSIONS[dialect]}`}
              aria-pressed={dialect === source.dialect}
              onClick={() => dialect !== source.dialect && onDialect(dialect as Dialect)}
            >
              {name}
              {dialect === source.dialect && <small aria-hidden="true">{VERSIONS[dialect]}</small>}
            </button>
          ))}
        </fieldset>
      )}
      <div class="sb-group sb-ways-out">
        <button
          type="button"
          class="le-button"
          onClick={() => share().catch((error) => onNotice({ text: error.message, error: true }))}
        >
          Share
        </button>
        <FileMenu {...{ document, choose, onNotice }} />
      </div>
    </div>
  );
}

function Picker({ presets, document, choose }: Pick<Props, "presets" | "document" | "choose">) {
  const [stored, setStored] = useState<Draft[]>(listDrafts);
  const [listedFor, setListedFor] = useState(document.original);
  const refresh = () => setStored(listDrafts());
  if (listedFor !== document.original) {
    setListedFor(document.original);
    refresh();
  }

  const { draft, original } = document;
  const drafts = draft ? [draft, ...stored.filter(({ id }) => id !== draft.id)] : stored;
  const preset = presets.findIndex((each) => each.title === original.title && sameSource(each, original));
  const groups = [...new Set(presets.map(({ group }) => group))];

  function pick(value: string): void {
    const chosenDraft = listDrafts().find(({ id }) => `draft ${id}` === value);
    const chosenPreset = presets[Number(value)];
    if (chosenDraft) choose(fromDraft(chosenDraft));
    else if (chosenPreset) choose(fromPreset(chosenPreset));
  }

  return (
    <select
      class="sb-picker"
      aria-label="Examples and drafts"
      value={draft ? `draft ${draft.id}` : String(preset)}
      onFocus={refresh}
      onChange={(event) => pick(event.currentTarget.value)}
    >
      {!draft && preset < 0 && <option value="-1">{original.title}</option>}
      {drafts.length > 0 && (
        <optgroup label="Your drafts">
          {drafts.map((each) => (
            <option key={each.id} value={`draft ${each.id}`}>
              {titleOf(each, fromDraft(each).original)} (edited {WHEN.format(each.saved || 0)})
            </option>
          ))}
        </optgroup>
      )}
      {groups.map((name) => (
        <optgroup key={name} label={name || "Examples"}>
          {presets.map(({ title, group }, index) => group === name && <option value={index}>{title}</option>)}
        </optgroup>
      ))}
    </select>
  );
}
