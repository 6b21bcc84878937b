/** What the engine answers to "diagnose" and "mask". In a sentence, code stands between backquotes. */
import type { Dialect } from "../source.ts";

export interface Member {
  name: string;
  called: string;
  statement: string;
  waits: string;
  edge: string;
  holds: string[];
  is_victim: boolean;
}

export interface Guess {
  session: string;
  claim: string;
  leads: { sql: string; look_for: string }[];
}

export interface Step {
  number: number;
  session: string;
  sql: string;
  origin: "report" | "log" | "guess" | "frame" | "aid";
  outcome: string;
}

export interface Fix {
  title: string;
  why: string;
  script: string;
  diff: { sign: "+" | "-" | " "; session: string; sql: string }[];
  proof: string;
}

export interface Diagnosis {
  dialect: Dialect;
  choices: { summary: string; count: number; time: string }[];
  picked: number;
  headline: string;
  members: Member[];
  lesson_title: string;
  lesson_path: string;
  findings: string[];
  guesses: Guess[];
  caveats: string[];
  missing: { text: string; code: string }[];
  script: string;
  steps: Step[];
  fixes: Fix[];
  retry: string;
}

export interface Answer {
  diagnosis: Diagnosis;
  markdown: string;
  /** Each statement, and the engine's escaped HTML for it. */
  highlighted: [string, string][];
}

export type Replacements = [real: string, standIn: string][];

export interface Masked extends Answer {
  replacements: Replacements;
}

export interface Progress {
  stage: "reproducing" | "shrinking" | "fixing";
  done: number;
  /** Only when there is news. */
  answer: Answer | null;
}
