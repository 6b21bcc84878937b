/** The text in the editor. It is a preset, a link or a file until the first edit, and a draft of its own from then. */
import { useState } from "preact/hooks";
import {
  type Draft,
  listDrafts,
  readDraft,
  recallPlace,
  recallUnedited,
  rememberPlace,
  rememberUnedited,
  saveDraft,
} from "../keep/drafts.ts";
import { isShareLink } from "../keep/share.ts";
import { type Preset, type Source, sameText, sourceIn } from "../source.ts";

export interface Document {
  source: Source;
  original: Preset;
  draft?: Draft;
  /** Saving failed, so the text would not survive a reload. */
  unsaved?: boolean;
}

export const BLANK: Preset = { title: "New script", script: "", dialect: "postgres", language: "sql" };

export function fromPreset(preset: Preset): Document {
  return { source: sourceIn(preset) ?? preset, original: preset };
}

export function fromDraft(draft: Draft): Document {
  return { ...fromPreset(draft), original: { ...draft.original, title: draft.title }, draft };
}

/** What this tab had open here; or else, if `resume` is set, the newest draft; or else the first preset. */
export function firstDocument(editor: string, presets: Preset[], resume: boolean): Document {
  const unedited = recallUnedited(editor);
  if (unedited) return unedited;
  const place = recallPlace(editor);
  const preset = presets.find(({ title }) => title === place);
  if (preset) return fromPreset(preset);
  const draft = (place ? readDraft(place) : undefined) ?? (resume ? listDrafts()[0] : undefined);
  return draft ? fromDraft(draft) : fromPreset(presets[0] ?? BLANK);
}

export function useDocument(editor: string, first: Document) {
  const [document, setDocument] = useState(first);
  /** Counts openings. Each gets an undo history of its own. */
  const [opened, setOpened] = useState(0);
  /** Keys can arrive faster than renders. */
  const [latest] = useState({ document });

  function show(next: Document): void {
    latest.document = next;
    setDocument(next);
    // The address remembers a link. Back from it has to find what was open before.
    if (!next.draft && isShareLink(location.hash)) return;
    rememberPlace(editor, next.draft?.id ?? next.original.title);
    rememberUnedited(editor, next.draft || next.unsaved ? undefined : next);
  }

  function open(next: Document): void {
    show(next);
    setOpened((count) => count + 1);
  }

  function edit(change: Partial<Source>): Source {
    const { original, draft } = latest.document;
    const source = { ...latest.document.source, ...change };
    try {
      // Only flipping the database leaves nothing to keep.
      const untouched = !draft && sameText(source, original);
      const saved = untouched ? undefined : saveDraft(source, original, draft);
      show({ source, original: { ...original, title: saved?.title ?? original.title }, draft: saved });
    } catch {
      show({ source, original, draft, unsaved: true });
    }
    if (latest.document.draft) forgetLink();
    return source;
  }

  return { document, opened, open, edit, current: () => latest.document.source };
}

/** Once the editor holds something else, a reload must not bring the link's script back. */
export function forgetLink(): void {
  if (isShareLink(location.hash)) history.replaceState(null, "", location.pathname + location.search);
}
