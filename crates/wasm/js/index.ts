import { parseHeadNames, parseModelFile, parseOptions, parseTexts } from "./arguments.js";
import { memoize, readAspectModel, readSentimentModel } from "./assets.js";
import { Instance } from "./instance.js";
import type { Explanation, Head, HeadOptions, Options, PredictedValue, Prediction, Span, Text } from "./types.js";

export type * from "./types.js";
export type { Model };

/** The aspect model, and the sentiment model, which checks the language for it. */
const loadBuiltinTagger = memoize(() =>
  Promise.all([Instance.load(readAspectModel()), Instance.load(readSentimentModel())]),
);

/** Loads the built-in English sentiment model. */
export function load(): Promise<Model>;
/** Loads a model file. `Value` is what its heads predict: `string[]` for a multi-label model. */
export function load<Value extends PredictedValue = string>(bytes: Uint8Array | ArrayBuffer): Promise<Model<Value>>;
export async function load(...bytes: unknown[]): Promise<Model<PredictedValue>> {
  // `load(undefined)` is an error: a missing file must not select the built-in model.
  return new Model(await Instance.load(bytes.length === 0 ? readSentimentModel() : parseModelFile(bytes[0])));
}

/** A classifier. Each method takes a text and returns its result, or takes an array and returns an array. */
class Model<Value extends PredictedValue = string> {
  /** The first is the default. */
  readonly heads: readonly Head[];
  readonly #instance: Instance;

  /** @internal */
  constructor(instance: Instance) {
    this.#instance = instance;
    this.heads = instance.heads;
  }

  /** Predicts with one head. */
  predict(text: Text, options?: HeadOptions): Prediction<Value>;
  predict(texts: readonly Text[], options?: HeadOptions): Prediction<Value>[];
  predict(texts: unknown, options: HeadOptions = {}) {
    return matchShape(texts, predictWithHead<Value>(this.#instance, parseTexts(texts), options));
  }

  /** Predicts with several heads in one pass. A result has a prediction under the name of each. */
  predictHeads<Name extends string>(text: Text, heads: readonly Name[], options?: Options): Record<Name, Prediction<Value>>;
  predictHeads<Name extends string>(
    texts: readonly Text[],
    heads: readonly Name[],
    options?: Options,
  ): Record<Name, Prediction<Value>>[];
  predictHeads(texts: unknown, heads: unknown, options: Options = {}) {
    const request = { method: "predict", heads: parseHeadNames(heads), ...parseOptions(options) } as const;
    return matchShape(texts, this.#instance.runRequest<Record<string, Prediction<Value>>>(request, parseTexts(texts)));
  }

  /** Predicts, and gives each token's contribution. */
  explain(text: Text, options?: HeadOptions): Explanation;
  explain(texts: readonly Text[], options?: HeadOptions): Explanation[];
  explain(texts: unknown, options: HeadOptions = {}) {
    const request = { method: "explain", ...parseHeadOptions(this.#instance, options) } as const;
    return matchShape(texts, this.#instance.runRequest<Explanation>(request, parseTexts(texts)));
  }

  /**
   * Finds the terms that a text gives an opinion on, or `null` if it is declined. They come from the model's first
   * token-tag head, or else from the built-in aspect model, which the first such call loads.
   */
  aspects(text: Text, options?: Options): Promise<Span[] | null>;
  aspects(texts: readonly Text[], options?: Options): Promise<(Span[] | null)[]>;
  async aspects(texts: unknown, options: Options = {}): Promise<unknown> {
    const head = this.heads.find((head) => head.task === "token-tags")?.name;
    const headOptions = { ...parseOptions(options), head };
    const batch = parseTexts(texts);
    const [tagger, languageModel] = head === undefined ? await loadBuiltinTagger() : [this.#instance];
    const checks = languageModel && predictWithHead(languageModel, batch, {});
    const spans = predictWithHead<Span[]>(tagger, batch, headOptions).map((result, index) =>
      checks?.[index].reason === "not English" ? null : result.prediction,
    );
    return matchShape(texts, spans);
  }
}

function parseHeadOptions(instance: Instance, options: HeadOptions) {
  return { ...parseOptions(options, ["head"]), heads: parseHeadNames([options.head ?? instance.heads[0].name]) };
}

function predictWithHead<Value extends PredictedValue>(instance: Instance, texts: string[], options: HeadOptions) {
  const request = { method: "predict", ...parseHeadOptions(instance, options) } as const;
  return instance.runRequest<Record<string, Prediction<Value>>>(request, texts).map((row) => row[request.heads[0]]);
}

/** Returns the only result if `texts` is a single text. */
function matchShape<Result>(texts: unknown, results: Result[]): Result | Result[] {
  return Array.isArray(texts) ? results : results[0];
}
