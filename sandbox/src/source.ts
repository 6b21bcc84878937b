/** What the reader runs, keeps and shares. */
import type { Run } from "./engine/answers.ts";

export type Dialect = "postgres" | "mysql";

export interface Source {
  script: string;
  dialect: Dialect;
  language: "sql" | "python";
  /** A dump or an install script that runs before the script. */
  schema?: string;
}

export interface Preset extends Source {
  title: string;
  group?: string;
  /** What the engine answered when the site was built. */
  run?: Run;
}

export const DIALECTS: Record<Dialect, string> = { postgres: "PostgreSQL", mysql: "MySQL" };

/** The engine's own limits. The page applies them too, to what it would have to read before the engine could refuse. */
export const SCRIPT_BYTES = 1_000_000;
export const SCHEMA_BYTES = 10_000_000;

/** The source in data from outside, such as a link or storage, without anything else that the data holds. */
export function sourceIn(data: unknown): Source | undefined {
  const { script, dialect, language, schema = "" } = Object(data);
  const valid = typeof script === "string" && Object.hasOwn(DIALECTS, dialect) && ["sql", "python"].includes(language);
  if (!valid || typeof schema !== "string") return undefined;
  return schema ? { script, dialect, language, schema } : { script, dialect, language };
}

/** A script that no longer starts as its original did has become another, and goes by its own first line. */
export function titleOf({ script }: Source, original: Preset): string {
  const firstLine = (text: string) => /\S.*/.exec(text)?.[0].replace(/^(--|#)\s*/, "") ?? "";
  const line = firstLine(script);
  if (!line || line === firstLine(original.script)) return original.title;
  const copies = /( \(copy\))*$/.exec(original.title)?.[0] ?? "";
  return (line.length > 48 ? `${line.slice(0, 48).replace(/\s+\S*$/, "")}…` : line.trim()) + copies;
}

export function sameSource(one: Source, other: Source): boolean {
  return sameText(one, other) && one.dialect === other.dialect && one.language === other.language;
}

export function sameText(one: Source, other: Source): boolean {
  return one.script === other.script && (one.schema ?? "") === (other.schema ?? "");
}
