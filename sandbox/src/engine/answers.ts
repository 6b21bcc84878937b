/** What `report/bridge.py` answers. Every `html` in it comes from the engine's one renderer, already escaped. */
import type { Mistake } from "../editor/editor.ts";
import type { Lines } from "../editor/marks.ts";
import type { Dialect } from "../source.ts";

/** A point at which the reader can stop. */
export interface Frame {
  label: string;
  step: number;
  lines: Lines | null;
}

export interface Prompt {
  session: string;
  state: string;
  /** Whether it waits, and a timeout would end that. */
  timer?: boolean;
}

/** A wait, an error or a failed Check. `row` counts the timeline's rows from 0. */
export interface Landmark {
  frame: number;
  row: number;
  step: number;
  text: string;
  tone: "bad" | "wait";
}

export interface Run {
  html: string;
  summary: string;
  sessions: string[];
  frames: Frame[];
  /** The frame whose locks say most about the run, and that of its first deadlock. */
  highlight: number;
  deadlock: number | null;
  landmarks: Landmark[];
  mistakes: Mistake[];
  /** The script with labels, if it has prompts or comments in their place. */
  converted: string | null;
  /** Only of live sessions. */
  prompts: Prompt[];
}

export interface Stamp {
  session: string;
  step: number;
  xid: number;
  status: string;
}

export interface Version {
  place: string;
  key: string;
  values: (string | null)[];
  made: Stamp;
  ended: Stamp | null;
  seen_by: string[];
}

export interface Table {
  name: string;
  columns: string[];
  versions: Version[];
  omitted: number;
  indexes: { name: string; records: [key: string, deleted: boolean][] }[];
}

export interface Target {
  kind: string;
  table: string;
  key: string;
  index: string;
  text: string;
}

export interface Lock {
  session: string;
  step: number;
  target: Target;
  mode: string;
  cause: string;
  granted: boolean;
}

export interface Wait {
  waiter: string;
  step: number;
  target: Target;
  mode: string;
  blocker: string;
}

export interface State {
  sessions: { name: string; state: string; isolation: string; xid: number | null; snapshot_step: number | null }[];
  tables: Table[];
  locks: Lock[];
  waits: Wait[];
  /** The cycles that were found and broken on the way to this state. */
  deadlocks: { session: string; cycle: Wait[] }[];
}

export interface Outcome {
  script: string;
  /** What went wrong, in a few words each. */
  marks: string[];
  /** Whether it has Checks, and all of them passed. */
  judged: boolean;
  /** The other query plans that it takes. */
  plans: string[];
  orders: string;
  order: string[];
  /** The results that tell this outcome from the others. */
  results: { session: string; text: string; result: string }[];
}

export interface Search {
  verdict: string;
  tone: "good" | "bad" | "open";
  /** Every error, and every Check that was not judged. */
  details: string[];
  coverage: string;
  /** Of the budget. Null once the search has ended. */
  spent: number | null;
  sessions: string[];
  outcomes: Outcome[];
  mistakes: Mistake[];
}

export interface Comparison {
  verdict: string;
  note: string;
  sessions: string[];
  columns: { title: string; script: string; dialect: Dialect; refusal: string | null }[];
  rows: { step: number; session: string; text: string; differs: boolean; cells: Cell[] }[];
}

export interface Cell {
  wait: string;
  html: string;
  /** It says no more than that the step ran, as BEGIN's result does. */
  quiet: boolean;
}
