/** The small parts that every section of a diagnosis uses. */
import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { shareLink } from "../keep/share.ts";
import type { Dialect } from "../source.ts";

export const Shown = createContext({ sessions: [] as string[], html: new Map<string, string>() });

export function useSessionClass(): (name: string) => string {
  const { sessions } = useContext(Shown);
  return (name) => `s${sessions.includes(name) ? sessions.indexOf(name) % 5 : 5}`;
}

export function Name({ name }: { name: string }) {
  return <span class={`dg-name ${useSessionClass()(name)}`}>{name}</span>;
}

export function Prose({ text }: { text: string }) {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function Sql({ sql }: { sql: string }) {
  const html = useContext(Shown).html.get(sql) ?? "";
  // biome-ignore lint/security/noDangerouslySetInnerHtml: the engine escapes the text as it highlights it
  return <code class="dg-sql" dangerouslySetInnerHTML={{ __html: html }} />;
}

export function OpenInSandbox({ script, dialect, label }: { script: string; dialect: Dialect; label: string }) {
  const [link, setLink] = useState<string>();
  useEffect(() => {
    shareLink({ script, dialect, language: "sql" }).then(setLink, () => setLink(undefined));
  }, [script]);
  return (
    <a class="le-button" href={link}>
      {label}
    </a>
  );
}

export function Copy({ text, label }: { text: string; label: string }) {
  const [said, setSaid] = useState("");
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setSaid("Copied");
    } catch {
      setSaid("The browser would not copy");
    }
    setTimeout(() => setSaid(""), 2000);
  }
  return (
    <button type="button" class="le-button" aria-live="polite" onClick={copy}>
      {said || label}
    </button>
  );
}
