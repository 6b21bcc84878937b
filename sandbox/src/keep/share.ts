/**
 * Share links: `sandbox/#v1.` and then the source as JSON, compressed by zlib, in base64url without padding.
 * One with a schema is `#v2.`, so that an older page says that it cannot open it, and does not run half of it.
 */
import { siteUrl } from "../engine/runtime.ts";
import { SCHEMA_BYTES, SCRIPT_BYTES, type Source, sourceIn } from "../source.ts";

const FRAGMENT = /^#v(\d+)\.(.*)$/s;
/** JSON spends at most six bytes on one byte of text. A small link must not unpack into gigabytes. */
const JSON_BYTES = new Map([
  ["1", 6 * SCRIPT_BYTES],
  ["2", 6 * (SCRIPT_BYTES + SCHEMA_BYTES)],
]);
/** The longest address that Chromium opens. */
const LINK_CHARACTERS = 2_000_000;

/** Rejects with a sentence for the reader. */
export async function shareLink({ script, dialect, language, schema }: Source): Promise<string> {
  const json = new Blob([JSON.stringify({ script, dialect, language, schema: schema || undefined })]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  if (base64.length > LINK_CHARACTERS) throw new Error("This schema is too large for a link. Share it as a file.");
  return `${siteUrl}sandbox/#v${schema ? 2 : 1}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

export function isShareLink(fragment: string): boolean {
  return FRAGMENT.test(fragment);
}

/** Rejects with a sentence for the reader. */
export async function readShareLink(fragment: string): Promise<Source> {
  const [, version = "", payload = ""] = FRAGMENT.exec(fragment) ?? [];
  const most = JSON_BYTES.get(version);
  if (!most) {
    throw new Error("This link is in a format that this page does not know. Reload to get the newest sandbox.");
  }
  const source = await unpack(payload, most).then(sourceIn, () => undefined);
  if (!source) throw new Error("This link is damaged, perhaps cut short when it was copied. Ask for it again.");
  return source;
}

async function unpack(payload: string, most: number): Promise<unknown> {
  const packed = Uint8Array.from(atob(payload.replaceAll("-", "+").replaceAll("_", "/")), (text) => text.charCodeAt(0));
  let bytes = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      bytes += chunk.length;
      if (bytes > most) stream.error(new RangeError("too long"));
      else stream.enqueue(chunk);
    },
  });
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(unpacked.pipeThrough(bounded)).json();
}
