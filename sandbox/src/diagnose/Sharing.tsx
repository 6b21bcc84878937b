/** The ways out, and the replacing of real values before any is taken. */
import { useEffect, useState } from "preact/hooks";
import { engine } from "../engine/client.ts";
import { siteUrl } from "../engine/runtime.ts";
import { saveFile } from "../keep/files.ts";
import type { Answer, Masked, Replacements } from "./answers.ts";
import { Copy } from "./pieces.tsx";

export interface Masking {
  wanted: boolean;
  busy?: boolean;
  masked?: Masked;
  error?: string;
}

export function useMasking(answer: Answer) {
  const [choice, setChoice] = useState<{ wanted: boolean; replacements?: Replacements }>({ wanted: false });
  const [outcome, setOutcome] = useState<{ masked?: Masked; error?: string; busy?: boolean }>({});

  useEffect(() => {
    if (!choice.wanted) return setOutcome({});
    const stop = new AbortController();
    const replacements = choice.replacements ? Object.fromEntries(choice.replacements) : null;
    setOutcome(({ masked }) => ({ masked, busy: true }));
    engine.call<Masked>("mask", { found: answer.diagnosis, replacements, root: siteUrl }, stop).then(
      (masked) => setOutcome({ masked }),
      (error) => stop.signal.aborted || setOutcome(({ masked }) => ({ masked, error: error.message })),
    );
    return () => stop.abort();
  }, [answer, choice]);

  const masking: Masking = { wanted: choice.wanted, ...outcome };
  return { masking, setChoice };
}

interface Props extends ReturnType<typeof useMasking> {
  shown: Answer;
  running: boolean;
}

export function Sharing({ shown, running, masking: { wanted, busy, masked, error }, setChoice }: Props) {
  // Until the values are replaced, nothing that still has them may be taken for a masked copy.
  const held = running || (wanted && !masked);
  const replace = (changed: string, value: string) =>
    setChoice({
      wanted,
      replacements: masked?.replacements.map(([real, old]) => [real, real === changed ? value : old]),
    });
  return (
    <div class="dg-sharing">
      <fieldset class="dg-row" disabled={running}>
        <label>
          <input type="checkbox" checked={wanted} onChange={() => setChoice({ wanted: !wanted })} />
          Replace real values
        </label>
        <fieldset class="dg-row" disabled={held}>
          <Copy text={shown.markdown} label="Copy as Markdown" />
          <button type="button" class="le-button" onClick={() => saveFile("deadlock", "md", shown.markdown)}>
            Save for a postmortem
          </button>
        </fieldset>
      </fieldset>
      <div aria-live="polite">
        {busy && <p class="dg-quiet">Running the script and its fixes again with other values…</p>}
        {error && <p class="dg-problem">{error}</p>}
      </div>
      {masked && (
        <details>
          <summary>
            Values replaced: {masked.replacements.length}. Names, times, small numbers and short codes are kept, so read
            it before you share it.
          </summary>
          <div class="dg-replacements">
            {masked.replacements.map(([real, standIn]) => (
              <label key={real}>
                <code>{real}</code>
                <input
                  value={standIn}
                  spellcheck={false}
                  onChange={(event) => replace(real, event.currentTarget.value)}
                />
              </label>
            ))}
          </div>
        </details>
      )}
    </div>
  );
}
