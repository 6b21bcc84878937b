/** The reader's own files, in and out. */
import { DIALECTS, type Dialect, type Preset, SCHEMA_BYTES, SCRIPT_BYTES, type Source } from "../source.ts";

/** The last line of a saved script. It is a comment, so the file is still a script, with the same lines. */
const lastLine = (dialect: string) => `\n-- database: ${dialect}\n`;

export function withDatabase({ script, dialect, language }: Source): string {
  return language === "sql" ? script + lastLine(dialect) : script;
}

/** Rejects with a sentence for the reader. */
export async function readScriptFile(file: File, dialect: Dialect): Promise<Preset> {
  if (file.size > SCRIPT_BYTES) {
    throw new Error(`${file.name} is larger than 1 MB, the most that a script may be. Open a dump under Schema.`);
  }
  const language = /\.py$/i.test(file.name) ? "python" : "sql";
  const [title, script] = [file.name.replace(/\.\w+$/, ""), await readText(file)];
  const named = (Object.keys(DIALECTS) as Dialect[]).find((each) => script.endsWith(lastLine(each)));
  if (!named) return { title, script, dialect, language };
  return { title, script: script.slice(0, -lastLine(named).length), dialect: named, language };
}

export async function readSchemaFile(file: File): Promise<string> {
  if (file.size > SCHEMA_BYTES) throw new Error(`${file.name} is larger than 10 MB, the most that a schema may be.`);
  return readText(file);
}

async function readText(file: File): Promise<string> {
  const text = new TextDecoder().decode(await file.arrayBuffer());
  if (/[\0\uFFFD]/.test(text)) throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8 and open it again.`);
  return text.replace(/\r\n?/g, "\n");
}

export function saveFile(title: string, extension: string, text: string): void {
  const link = document.createElement("a");
  const stem = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["script"];
  link.download = `${stem.join("-")}.${extension}`;
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
