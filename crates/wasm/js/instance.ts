// Calls the WebAssembly module. `src/lib.rs` describes the protocol.

import { compileModule } from "./assets.js";
import type { Head, Options } from "./types.js";

interface Exports {
  memory: WebAssembly.Memory;
  allocate_buffer(size: number): void;
  get_buffer_address(): number;
  get_buffer_size(): number;
  load_model(): void;
  handle_request(): void;
}

export interface Request extends Required<Options> {
  method: "predict" | "explain";
  heads: readonly string[];
}

/** UTF-16 code units in one request. A module's memory never shrinks, so a large batch is split. */
const REQUEST_SIZE = 1 << 16;
/** The fixed cost of a text, in code units. */
const TEXT_OVERHEAD = 64;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** One model in a memory of its own, which the garbage collector frees. */
export class Instance {
  readonly heads: readonly Head[];
  readonly #exports: Exports;
  /** Set by a trap, after which the module's state is undefined. */
  #failure: Error | undefined;

  static async load(modelFile: Uint8Array | Promise<Uint8Array>): Promise<Instance> {
    const [module, bytes] = await Promise.all([compileModule(), modelFile]);
    const { exports } = await WebAssembly.instantiate(module);
    return new Instance(exports as unknown as Exports, bytes);
  }

  private constructor(exports: Exports, modelFile: Uint8Array) {
    this.#exports = exports;
    this.heads = this.#callExport(exports.load_model, modelFile);
  }

  /** Returns a result for each of `texts`, which must have no lone surrogates. */
  runRequest<Result>(request: Request, texts: readonly string[]): Result[] {
    const runBatch = (texts: string[]) =>
      this.#callExport<Result[]>(this.#exports.handle_request, encoder.encode(JSON.stringify({ ...request, texts })));
    return splitBatches(texts).flatMap(runBatch);
  }

  #callExport<Result>(exported: () => void, input: Uint8Array): Result {
    if (this.#failure) {
      throw this.#failure;
    }
    try {
      this.#exports.allocate_buffer(input.length);
      this.#getBuffer().set(input);
      exported();
    } catch (cause) {
      const message = decoder.decode(this.#getBuffer()) || "out of memory";
      this.#failure = new Error(`the WebAssembly module stopped, and the model must be loaded again: ${message}`, {
        cause,
      });
      throw this.#failure;
    }
    const response: { Ok: Result } | { Err: string } = JSON.parse(decoder.decode(this.#getBuffer()));
    if ("Err" in response) {
      throw new Error(response.Err);
    }
    return response.Ok;
  }

  /** The view is valid until the next call, which may grow the memory. */
  #getBuffer(): Uint8Array {
    const { memory, get_buffer_address, get_buffer_size } = this.#exports;
    // JavaScript receives 32-bit integers as signed.
    const address = get_buffer_address() >>> 0;
    return new Uint8Array(memory.buffer, address, get_buffer_size());
  }
}

/** Returns at least one batch, so that an invalid request fails even without texts. */
function splitBatches(texts: readonly string[]): string[][] {
  let batch: string[] = [];
  const batches = [batch];
  let size = 0;
  for (const text of texts) {
    if (size >= REQUEST_SIZE) {
      batch = [];
      batches.push(batch);
      size = 0;
    }
    batch.push(text);
    size += text.length + TEXT_OVERHEAD;
  }
  return batches;
}
