// Loads the files of this package. Bundlers recognize each `new URL` expression, and copy its file.

/** Returns a function that calls `create` once and shares its result. A failed call is retried by the next. */
export function memoize<T>(create: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  const handleFailure = (error: unknown) => {
    result = undefined;
    throw error;
  };
  return () => (result ??= create().catch(handleFailure));
}

// Declared here so that the package's types need none of Node's.
declare const process: {
  getBuiltinModule(name: "node:fs/promises"): { readFile(url: URL): Promise<Uint8Array<ArrayBuffer>> };
};

async function readAsset(url: URL): Promise<Uint8Array<ArrayBuffer>> {
  // Node's `fetch` reads no files.
  if (url.protocol === "file:" && typeof process === "object") {
    return process.getBuiltinModule("node:fs/promises").readFile(url);
  }
  const response = await fetch(url);
  if (!response.ok) {
    throw new Error(`cannot fetch ${url}: HTTP status ${response.status}`);
  }
  return new Uint8Array(await response.arrayBuffer());
}

export const compileModule = memoize(async () =>
  WebAssembly.compile(await readAsset(new URL("./reelsense.wasm", import.meta.url))),
);

export function readSentimentModel(): Promise<Uint8Array> {
  return readAsset(new URL("./sentiment.safetensors", import.meta.url));
}

export function readAspectModel(): Promise<Uint8Array> {
  return readAsset(new URL("./aspects.safetensors", import.meta.url));
}
