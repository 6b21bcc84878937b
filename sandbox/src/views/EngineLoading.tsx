/** Stands where an answer will be, for as long as the engine is on its way. */
import { useEffect, useState } from "preact/hooks";
import { engine, type Status } from "../engine/client.ts";

export function EngineLoading() {
  const [status, setStatus] = useState<Status>();
  useEffect(() => engine.watch(setStatus), []);
  if (status?.phase !== "loading") return null;
  return (
    <div class="sb-standing">
      <p>{status.fraction < 1 ? "Loading the engine. It runs in your browser." : "Starting the engine…"}</p>
      <progress aria-label="Loading the engine" value={status.fraction} />
    </div>
  );
}
