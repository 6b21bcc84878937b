/** Starts the service worker, and asks it to keep the sandbox's files once the reader has used them. */
import { engine } from "../engine/client.ts";
import { LATER_MILLISECONDS } from "../engine/protocol.ts";
import { siteUrl } from "../engine/runtime.ts";

export function keepForOffline(): void {
  const script = document.querySelector<HTMLMetaElement>('meta[name="offline"]')?.content;
  if (!script || !navigator.serviceWorker) return;
  // The site works as well without one, as it must in a private window.
  const register = () => navigator.serviceWorker.register(siteUrl + script).catch(() => {});
  // Its first act is to download every lesson, which must not hold up an engine that the reader is waiting for.
  addEventListener("load", () =>
    engine.watch(async ({ phase }) => {
      if (phase === "loading") return;
      if (phase === "ready") await new Promise((resolve) => setTimeout(resolve, LATER_MILLISECONDS));
      await register();
      if (phase === "ready") (await navigator.serviceWorker.ready).active?.postMessage("keep the engine");
    }),
  );
}
