/** The texts on the deadlock page. They last as long as the tab, for Back and reload, and for the sandbox to hand over. */

export interface Texts {
  report: string;
  schema: string;
  log: string;
}

const KEY = "lessons.report.v1";
const SIGNS =
  /waits for \w+ on [^;]+; blocked by process|\(1\) TRANSACTION:|Deadlock found when trying|deadlock detected/;

export const NO_TEXTS: Texts = { report: "", schema: "", log: "" };

export function keptTexts(): Texts {
  try {
    const { report = "", schema = "", log = "" } = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
    return { report: String(report), schema: String(schema), log: String(log) };
  } catch {
    return NO_TEXTS;
  }
}

/** Returns whether they fitted. A large log does not, and then nothing older may take its place after a reload. */
export function keepTexts(texts: Texts): boolean {
  try {
    sessionStorage.removeItem(KEY);
    sessionStorage.setItem(KEY, JSON.stringify(texts));
    return true;
  } catch {
    return false;
  }
}

/** A script may quote an error in a comment, so comments do not count. */
export function isReport(text: string): boolean {
  return SIGNS.test(text) && SIGNS.test(text.replace(/^[^\n]*?(--\s|-->|# ).*$/gm, ""));
}
