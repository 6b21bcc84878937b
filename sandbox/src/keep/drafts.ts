/**
 * Drafts, in localStorage, a key each. Only the reader deletes one, and no tab writes over what another has written:
 * a tab that finds its draft changed carries on in a copy.
 */
import { type Preset, type Source, sameSource, sourceIn } from "../source.ts";

export interface Draft extends Preset {
  id: string;
  /** Milliseconds since 1970. */
  saved: number;
  /** What Reset goes back to. */
  original: Source;
}

/** Version 2 adds the schema. A draft without one stays at version 1, which an older tab can still read. */
const VERSIONS = [1, 2];
const DRAFT = "lessons.draft.";
const UNEDITED = "lessons.unedited.v1.";
const PLACE = "lessons.place.v1.";

export function readDraft(id: string): Draft | undefined {
  try {
    const data = JSON.parse(localStorage.getItem(DRAFT + id) ?? "");
    const [source, original] = [sourceIn(data), sourceIn({ schema: data.schema, ...data.original })];
    if (!VERSIONS.includes(data.version) || !source || !original) return undefined;
    return { ...source, id, original, title: String(data.title), saved: Number(data.saved) };
  } catch {
    return undefined;
  }
}

/** Newest first. A browser that denies storage has none. */
export function listDrafts(): Draft[] {
  try {
    return Object.keys(localStorage)
      .flatMap((key) => (key.startsWith(DRAFT) ? (readDraft(key.slice(DRAFT.length)) ?? []) : []))
      .sort((one, other) => other.saved - one.saved);
  } catch {
    return [];
  }
}

/** `previous` is the draft as this tab last saw it. Throws if storage is full or denied. */
export function saveDraft(source: Source, original: Preset, previous: Draft | undefined): Draft {
  const stored = previous && readDraft(previous.id);
  const id = stored && sameSource(stored, previous) ? stored.id : crypto.getRandomValues(new Uint32Array(2)).join("");
  const isCopy = stored && stored.id !== id;
  const title = isCopy ? `${stored.title} (copy)` : (previous?.title ?? original.title);
  const content = { ...source, title, saved: Date.now(), original: sourceIn(original) ?? source };
  const [schema, firstSchema] = [source.schema ?? "", original.schema ?? ""];
  // A schema is large, so the original holds its own only if that differs.
  const kept = {
    ...content,
    original: { ...content.original, schema: firstSchema === schema ? undefined : firstSchema },
  };
  localStorage.setItem(DRAFT + id, JSON.stringify({ version: schema || firstSchema ? 2 : 1, ...kept }));
  return { ...content, id };
}

export function deleteDraft(id: string): void {
  localStorage.removeItem(DRAFT + id);
}

/** What this tab last had open in one editor of one page: a draft's id or a preset's title. */
export function recallPlace(editor: string): string | null {
  try {
    return sessionStorage.getItem(PLACE + editor);
  } catch {
    return null;
  }
}

/** What this tab has open in that editor if it is no draft: a file, an outcome, or an example on another database. */
export function recallUnedited(editor: string): { source: Source; original: Preset } | undefined {
  try {
    const data = JSON.parse(sessionStorage.getItem(UNEDITED + editor) ?? "");
    const [source, original] = [sourceIn({ ...data.original, dialect: data.dialect }), sourceIn(data.original)];
    return source && original && { source, original: { ...original, title: String(data.original.title) } };
  } catch {
    return undefined;
  }
}

export function rememberUnedited(editor: string, open?: { source: Source; original: Preset }): void {
  try {
    sessionStorage.removeItem(UNEDITED + editor);
    if (!open) return;
    sessionStorage.setItem(
      UNEDITED + editor,
      JSON.stringify({ dialect: open.source.dialect, original: { ...open.original, run: undefined } }),
    );
  } catch {
    // It is unedited, so the reader still has it wherever it came from.
  }
}

export function rememberPlace(editor: string, place: string): void {
  try {
    sessionStorage.setItem(PLACE + editor, place);
  } catch {
    // Only the place is lost, and saving a draft says that storage does not work.
  }
}
