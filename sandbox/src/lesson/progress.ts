/** Which exercises are solved or were missed, the reader's answers, and the lessons seen, kept in this browser. */

const KEY = "lesson-engine.progress";
const VERSION = 1;

export interface Attempt {
  solved?: boolean;
  answer?: string;
  /** A wrong prediction, which stays so until it is answered rightly in the review. */
  missed?: boolean;
}

export interface Progress {
  version: number;
  exercises: Record<string, Attempt>;
  /** The addresses of the lessons visited, the latest last. */
  seen?: string[];
}

/** Stands in when the browser will not store anything, or holds a later version that must not be overwritten. */
let unsaved: Progress | undefined;

export function isKept(): boolean {
  return unsaved === undefined;
}

export function loadProgress(): Progress {
  const empty = { version: VERSION, exercises: {} };
  try {
    const stored = JSON.parse(localStorage.getItem(KEY) ?? "null");
    if (stored?.version > VERSION) unsaved ??= empty;
    return unsaved ?? (stored?.version === VERSION && stored.exercises ? stored : empty);
  } catch {
    return unsaved ?? empty;
  }
}

function save(progress: Progress): void {
  try {
    if (unsaved) unsaved = progress;
    else localStorage.setItem(KEY, JSON.stringify(progress));
  } catch {
    unsaved = progress;
  }
  dispatchEvent(new Event("progress"));
}

export function attemptAt(key: string): Attempt {
  return loadProgress().exercises[key] ?? {};
}

export function record(key: string, change: Attempt): void {
  const progress = loadProgress();
  progress.exercises[key] = { ...progress.exercises[key], ...change };
  save(progress);
}

export function recordVisit(lesson: string): void {
  const progress = loadProgress();
  save({ ...progress, seen: [...(progress.seen ?? []).filter((each) => each !== lesson), lesson] });
}

export function clearProgress(): void {
  save({ version: VERSION, exercises: {} });
}

/**
 * Adds an exported file to what is here, and returns how many exercises it had. Nothing solved becomes unsolved.
 * Throws a sentence for the reader.
 */
export function importProgress(text: string): number {
  const { version, exercises, seen } = parsed(text);
  if (version > VERSION) throw new Error("That file is from a later version of the course. Reload this page first.");
  if (version !== VERSION || !exercises || typeof exercises !== "object") {
    throw new Error("That is not a file of exported progress. Nothing was changed.");
  }
  const progress = loadProgress();
  const theirs = Object.entries(exercises).filter(([key]) => /^[\w-]+\/[\w-]+$/.test(key));
  for (const [key, attempt] of theirs) {
    const { solved, answer, missed } = Object(attempt);
    const ours = progress.exercises[key];
    if (ours?.solved && solved !== true) continue;
    progress.exercises[key] = {
      solved: solved === true || undefined,
      answer: typeof answer === "string" ? answer : ours?.answer,
      missed: missed === true || undefined,
    };
  }
  const visited = Array.isArray(seen) ? seen.filter((each) => typeof each === "string") : [];
  save({ ...progress, seen: [...new Set([...(progress.seen ?? []), ...visited].reverse())].reverse() });
  return theirs.length;
}

function parsed(text: string) {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

/** Calls `watcher` now, and whenever progress changes in this tab or another, or may have while the page was away. */
export function watchProgress(watcher: () => void): void {
  for (const type of ["progress", "storage", "pageshow"]) addEventListener(type, watcher);
  watcher();
}
