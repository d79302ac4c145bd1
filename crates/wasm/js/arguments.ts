// Validates the arguments of the public API, which plain JavaScript may call with any value.

import type { Options } from "./types.js";

/** UTF-16 code units in one text. The explanation of a longer one could exceed the limit on a string's length. */
const MAX_TEXT_LENGTH = 4_000_000;

function describeValue(value: unknown): string {
  if (typeof value === "object" && value !== null) {
    return `an instance of ${value.constructor?.name ?? "Object"}`;
  }
  return typeof value === "string" ? JSON.stringify(value.slice(0, 40)) : String(value);
}

export function parseModelFile(bytes: unknown): Uint8Array {
  if (ArrayBuffer.isView(bytes)) {
    return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }
  if (bytes instanceof ArrayBuffer) {
    return new Uint8Array(bytes);
  }
  throw new TypeError(`expected a model file's bytes as a Uint8Array or an ArrayBuffer, got ${describeValue(bytes)}`);
}

/** Returns one text or an array of them as an array. Replacing lone surrogates changes no offset. */
export function parseTexts(texts: unknown): string[] {
  const isBatch = Array.isArray(texts);
  return Array.from(isBatch ? texts : [texts], (value: unknown, index) => {
    const text = value ?? "";
    if (typeof text !== "string") {
      const expected = isBatch ? `texts[${index}] must be a string` : "texts must be a string or an array";
      throw new TypeError(`${expected}, got ${describeValue(text)}`);
    }
    if (text.length > MAX_TEXT_LENGTH) {
      throw new RangeError(`text ${index} has length ${text.length}; the limit is ${MAX_TEXT_LENGTH}`);
    }
    return text.toWellFormed();
  });
}

export function parseHeadNames(names: unknown): string[] {
  if (!Array.isArray(names) || names.length === 0) {
    throw new TypeError(`heads must be an array of one or more names, got ${describeValue(names)}`);
  }
  return Array.from(names, (name: unknown) => {
    if (typeof name !== "string") {
      throw new TypeError(`a head's name must be a string, got ${describeValue(name)}`);
    }
    return name.toWellFormed();
  });
}

/** Fills in the defaults. `options` may also have the keys in `otherNames`. */
export function parseOptions(options: Options, otherNames: readonly string[] = []): Required<Options> {
  if (typeof options !== "object" || options === null) {
    throw new TypeError(`options must be an object, got ${describeValue(options)}`);
  }
  const names = [...otherNames, "minConfidence", "precision"];
  const unknownName = Object.keys(options).find((name) => !names.includes(name));
  if (unknownName !== undefined) {
    throw new TypeError(`unknown option ${describeValue(unknownName)}; the options are ${names.join(", ")}`);
  }
  const { minConfidence = 0, precision = "auto" } = options;
  if (typeof minConfidence !== "number" || !(minConfidence >= 0 && minConfidence <= 1)) {
    throw new RangeError(`minConfidence must be a number from 0 to 1, got ${describeValue(minConfidence)}`);
  }
  if (precision !== "auto" && precision !== "f32") {
    throw new RangeError(`precision must be "auto" or "f32", got ${describeValue(precision)}`);
  }
  return { minConfidence, precision };
}
