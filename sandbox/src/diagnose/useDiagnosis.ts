/** The one diagnosis on show. Starting another stops it, and Stop keeps what was found so far. */
import { useRef, useState } from "preact/hooks";
import { engine } from "../engine/client.ts";
import { siteUrl } from "../engine/runtime.ts";
import type { Answer, Progress } from "./answers.ts";
import type { Texts } from "./kept.ts";

export interface Work {
  status: "idle" | "running" | "done" | "stopped" | "failed";
  progress?: Progress;
  answer?: Answer;
  error?: string;
}

export function useDiagnosis() {
  const [work, setWork] = useState<Work>({ status: "idle" });
  const running = useRef<AbortController | undefined>(undefined);

  async function start(texts: Texts, pick = 0): Promise<void> {
    running.current?.abort();
    running.current = new AbortController();
    const { signal } = running.current;
    setWork({ status: "running" });
    const onProgress = (progress: Progress) =>
      setWork(({ answer }) => ({ status: "running", progress, answer: progress.answer ?? answer }));
    try {
      const values = { ...texts, pick, root: siteUrl };
      setWork({
        status: "done",
        answer: await engine.call<Answer, Progress>("diagnose", values, { signal, onProgress }),
      });
    } catch (error) {
      if (!signal.aborted) setWork(({ answer }) => ({ status: "failed", answer, error: (error as Error).message }));
    }
  }

  function stop(status: "stopped" | "idle"): void {
    running.current?.abort();
    setWork(({ answer }) => ({ status, answer: status === "idle" ? undefined : answer }));
  }

  return { work, start, stop };
}
