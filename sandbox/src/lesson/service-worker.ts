/**
 * Keeps one deployment for offline use: the lessons at once, and the sandbox after its first run.
 *
 * Two deployments never mix. A page comes from the network while there is one, and names its scripts, styles and engine
 * by their content. A cache is filled only with files that match this deployment's list, and replaces the one before
 * it only when it is complete.
 */

/** The build writes this in front. `lessons` gives each file's hash, and `engine` names files by their content. */
declare const BUILD: { version: string; lessons: Record<string, string>; engine: string[] };

/** The project compiles against the window's types, so the little that is used of a service worker's is here. */
interface WorkerEvent {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}
declare const self: {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(type: string, listener: (event: WorkerEvent) => void): void;
};

/** Milliseconds. A network that hangs is no network. */
const PATIENCE = 4000;

const { scope } = self.registration;
/** Other sites can share the origin, as they do on GitHub Pages. */
const PREFIX = `lessons ${scope} `;
const CACHE = PREFIX + BUILD.version;

async function olderCaches(): Promise<string[]> {
  return (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
}

async function keepEngine(): Promise<void> {
  const cache = await caches.open(CACHE);
  const keep = async (url: string) => {
    const kept = await caches.match(url);
    await (kept ? cache.put(url, kept) : cache.add(url));
  };
  const present = new Set((await cache.keys()).map(({ url }) => url));
  const missing = BUILD.engine.map((name) => scope + name).filter((url) => !present.has(url));
  await Promise.all(missing.map(keep));
}

async function install(): Promise<void> {
  const cache = await caches.open(CACHE);
  const files = Object.entries(BUILD.lessons);
  await cache.addAll(files.map(([name, integrity]) => new Request(scope + name, { integrity, cache: "no-cache" })));
  for (const name of await olderCaches()) {
    const kept = await (await caches.open(name)).keys();
    if (kept.some(({ url }) => url.endsWith(".wasm"))) await keepEngine();
  }
  await self.skipWaiting();
}

async function activate(): Promise<void> {
  await Promise.all((await olderCaches()).map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function answer(request: Request, name: string): Promise<Response> {
  const kept = () => caches.match(scope + name, { cacheName: CACHE, ignoreVary: true });
  if (name.startsWith("assets/")) return (await kept()) ?? fetch(request);
  const fresh = fetch(request, { cache: "no-cache" }).catch(() => Response.error());
  const first = await Promise.race([fresh, new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE))]);
  const hostWorks = first && first.type !== "error" && first.status < 500;
  return hostWorks ? first : ((await kept()) ?? fresh);
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("message", (event) => event.waitUntil(keepEngine()));
self.addEventListener("fetch", (event) => {
  const { url, method } = event.request;
  const name = url.slice(scope.length).replace(/(index\.html)?([?#].*)?$/, "");
  const isOurs = url.startsWith(scope) && (Object.hasOwn(BUILD.lessons, name) || BUILD.engine.includes(name));
  if (method !== "GET") return;
  if (isOurs) event.respondWith(answer(event.request, name));
  // The host would add the slash, if it could be reached.
  else if (url.startsWith(scope) && Object.hasOwn(BUILD.lessons, `${name}/`)) {
    event.respondWith(Promise.resolve(Response.redirect(url.replace(/(?=[?#]|$)/, "/"))));
  }
});

export {};
