// Texts with marked spans.

import { html, nothing } from "./lit-html.js";

const EXCERPT_LENGTH = 300;
const EXCERPT_CONTEXT_LENGTH = 110;

/** Converts the UTF-8 byte offsets of `spans`, which are in text order, to string indices. Drops overlapping ones. */
export function convertSpans(text, spans) {
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let offset = 0;
  let index = 0;
  const advance = (target) => {
    index += decoder.decode(bytes.subarray(offset, target)).length;
    offset = target;
    return index;
  };
  return spans.flatMap((span) =>
    span.start < offset ? [] : [{ ...span, start: advance(span.start), end: advance(span.end) }],
  );
}

/** The occurrences of the words and quoted phrases of `search`. */
export function findSearchSpans(text, search) {
  const terms = search.split(/["“”]/).flatMap((part, index) => (index % 2 ? [part] : part.split(/\s+/)));
  const toPattern = (term) => term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/['‘’]/g, "['‘’]");
  const patterns = terms.filter((term) => term.trim()).map(toPattern);
  if (!patterns.length) return [];
  const matches = text.matchAll(new RegExp(patterns.join("|"), "gi"));
  return Array.from(matches, (match) => ({ start: match.index, end: match.index + match[0].length }));
}

/** The part of a long text around `focusSpan`, or its start, as `[start, end]`. It is cut at spaces if it can be. */
export function findExcerpt(text, focusSpan) {
  const { start: focusStart = 0, end: focusEnd = 0 } = focusSpan ?? {};
  let start = 0;
  if (focusEnd > EXCERPT_LENGTH - EXCERPT_CONTEXT_LENGTH && text.length > EXCERPT_LENGTH) {
    const earliest = Math.max(0, Math.min(focusStart - EXCERPT_CONTEXT_LENGTH, text.length - EXCERPT_LENGTH));
    start = earliest && earliest + text.slice(earliest, focusStart).indexOf(" ") + 1;
  }
  const latest = Math.max(start + EXCERPT_LENGTH, focusEnd);
  if (latest >= text.length) return [start, text.length];
  const lastSpace = text.lastIndexOf(" ", latest);
  return [start, lastSpace > Math.max(focusEnd, start) ? lastSpace : latest];
}

/** `marks` are `{start, end, className, title, style}`. Of two that overlap, the earlier one in the text is shown. */
export function renderMarkedText(text, marks, [start, end] = [0, text.length]) {
  const parts = [start > 0 ? "… " : ""];
  let index = start;
  for (const mark of marks.toSorted((a, b) => a.start - b.start)) {
    if (mark.start < index || mark.end > end) continue;
    const { className, title = nothing, style = "" } = mark;
    const content = text.slice(mark.start, mark.end);
    parts.push(text.slice(index, mark.start));
    parts.push(html`<mark class=${className} title=${title} .style=${style}>${content}</mark>`);
    index = mark.end;
  }
  return [...parts, text.slice(index, end), end < text.length ? " …" : ""];
}
