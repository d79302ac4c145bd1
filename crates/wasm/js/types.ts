/** A text. `null` and `undefined` keep their position in a batch, and count as empty. */
export type Text = string | null | undefined;

/** What a head predicts: a label, the labels of a multi-label head, or the spans of a token-tag head. */
export type PredictedValue = string | string[] | Span[];

/** Why a text has no prediction. */
export type Reason =
  | "empty text"
  | "only markup"
  | "no words"
  | "unknown words"
  | "not English"
  | "no opinion"
  | "low confidence"
  | "the model's weights are damaged";

/** A named output of a model. */
export interface Head {
  readonly name: string;
  readonly task: "single-label" | "ordinal" | "multi-label" | "token-tags";
  readonly labels: readonly string[];
}

export interface Options {
  /** From 0, the default, to 1. A text of lower confidence is declined, and such a span is dropped. */
  minConfidence?: number;
  /** `"f32"` disables 8-bit arithmetic. The default is `"auto"`. */
  precision?: "auto" | "f32";
}

export interface HeadOptions extends Options {
  /** The name of a head. The default is the model's first. */
  head?: string;
}

export interface Prediction<Value extends PredictedValue = string> {
  /** `null` if the text was declined. */
  prediction: Value | null;
  /** The probability of the likeliest label; for a multi-label head, of its least certain decision. */
  confidence: number | null;
  reason: Reason | null;
  /** The probability of each label. `null` if nothing was scored, and for a token-tag head. */
  scores: Record<string, number> | null;
}

/** A labelled part of a text: `text.slice(start, end)` is `term`. */
export interface Span {
  term: string;
  start: number;
  end: number;
  label: string;
  confidence: number;
}

/** A token: `slice(start, end)` of the whole text is `text`. */
export interface Word {
  text: string;
  start: number;
  end: number;
  /** What it adds to the log-odds of the label `toward`. */
  contribution: number;
}

export interface Explanation extends Prediction<string> {
  /** The probability of each label. Empty if nothing was scored. */
  scores: Record<string, number>;
  /** The label that positive contributions support: the likeliest, unless nothing was scored. */
  toward: string | null;
  words: Word[];
}
