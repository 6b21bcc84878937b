/** What `browser/stage` answers. Every `html` in it is already escaped, and every other string is plain text. */
import type { Dialect } from "../source.ts";

export const PICTURES = {
  rows: "Rows",
  versions: "Versions",
  dependencies: "Dependencies",
  index: "Index",
  horizon: "Horizon",
};
export type PictureKind = keyof typeof PICTURES;

export interface Staging {
  picture: PictureKind;
  goal?: string;
  /** The step that a prediction is about. */
  asked?: number;
}

export interface StageSource {
  script: string;
  dialect: Dialect;
  schema?: string;
  staging: Staging;
}

/** A statement has a `number`. Any other line is the application's own logic. */
export interface Line {
  place: number;
  depth: number;
  html: string;
  number?: number;
}

export interface Role {
  name: string;
  caption: string;
  lines: Line[];
}

export interface Opening {
  sessions: Role[];
  rules: { words: string; html: string }[];
  /** The moves of the script as it is written. */
  written: string[];
  /** The first scene, and one for each of the written moves that is played before the reader arrives. */
  scenes: Scene[];
}

export interface Mark {
  tone: "ok" | "error" | "yes" | "no" | "unsent";
  text: string;
  code?: string;
  notices?: string[];
  /** The first row is the heading. */
  table?: string[][];
}

export interface Column {
  state: "ready" | "waiting" | "paused" | "done";
  /** A waiting session moves by letting time pass, if a timeout could end its wait. */
  moves: boolean;
  at: number;
  blockers: string[];
  transaction: "none" | "open" | "failed" | "closed";
  isolation: string;
  marks: Record<number, Mark>;
  filled: Record<number, string>;
}

export interface Lock {
  session: string;
  kind: "holds" | "shares" | "reads" | "waits";
  mode: string;
  named: boolean;
}

export interface Row {
  keys: string[];
  /** What is committed, if anything is. */
  cells: string[] | null;
  /** What a session has written and not committed. Without cells, it has deleted the row. */
  draft: { session: string; cells: string[] | null } | null;
  /** What the sessions with an older snapshot see instead. */
  older: { session: string; cells: string[] | null }[];
  locks: Lock[];
}

export type Stamp = [session: string, status: "in progress" | "committed" | "aborted"];

export interface Version {
  cells: string[];
  made: Stamp;
  ended: Stamp | null;
  ids: [xmin: number, xmax: number] | null;
  seers: [session: string, hasSnapshot: boolean][];
}

export interface Chain {
  key: string;
  columns: string[];
  versions: Version[];
  earlier: number;
  locks: Lock[];
}

export interface Heap {
  removable: Version[];
  kept: Version[];
  live: Version[];
  holders: string[];
}

/** Along the line, place 2n is the gap before record n, and place 2n + 1 is the record. */
export interface Index {
  name: string;
  column: string;
  records: [value: string, deleted: boolean][];
  spans: { session: string; first: number; last: number; granted: boolean; inserts: boolean }[];
}

export interface Table {
  name: string;
  columns: string[];
  locks: Lock[];
  more: number;
  rows?: Row[];
  chains?: Chain[];
  heap?: Heap;
  indexes?: Index[];
}

export type Arrow = [from: string, to: string, label: string];

export interface Picture {
  kind: PictureKind;
  tables: Table[];
  others: { place: string; locks: Lock[] }[];
  waits: Arrow[];
  dependencies: Arrow[];
  pivot: string;
}

export interface News {
  /** Backticks mark code. */
  text: string;
  tone: "" | "wait" | "bad";
  note: string;
  cycle: Arrow[];
  victim: string;
  skipped: [session: string, table: string, key: string][];
}

export interface Verdict {
  rules: { verdict: "passed" | "failed" | "observed" | "unknown"; mark?: Mark }[];
  over: boolean;
  reached: boolean;
}

export interface Scene {
  news: News;
  picture: Picture;
  verdict: Verdict;
  columns: Column[];
}

/** How a session's steps came out in the order as written, and the places of those that waited. */
export interface Ending {
  marks: Column["marks"];
  waited: number[];
}

/** What a lesson adds to a stage. */
export interface Telling {
  /** What to conclude, as HTML from the build. */
  moral: string;
  /** Whether the reader was set the goal, or it only says when the moral is due. */
  isChallenge: boolean;
  /** If given, the moral is due only when the order has come out like this. */
  ending: Ending[] | null;
  /** Whether an unanswered prediction hides its locks. */
  conceals: boolean;
}
