// Numbers and names as the page shows them.

const MAX_CLASS_COLOR_COUNT = 6;
const SENTIMENTS = ["negative", "neutral", "positive", "mixed"];

export const formatNumber = (number) => number.toLocaleString("en");

export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

export const formatDecimal = (value, digits = 2) => value?.toFixed(digits) ?? "–";

/** Never rounds a share in (0, 1) to 0% or 100%. */
export function formatPercent(share) {
  if (share === null) return "–";
  if (share > 0.999 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(1)}%`;
}

export const formatInterval = (interval) => interval.map(formatPercent).join(" to ");

export function formatBytes(bytes) {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 2 ** 10)} KB` : `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}

export const formatGroupName = (name) => name.trim() || "(blank)";

/** Beside four sentiments, "leaning" tells that the share also counts each mixed review on its likelier side. */
export function formatShareName({ label, sentiments }) {
  return sentiments.length && label === "positive" ? "Leaning positive" : `Share ${label}`;
}

export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The CSS class that sets `--color` for `label`, which is a sentiment or one of `labels`. */
export function getColorClass(label, labels = []) {
  if (SENTIMENTS.includes(label.toLowerCase())) return label.toLowerCase();
  return `class-${Math.max(labels.indexOf(label), 0) % MAX_CLASS_COLOR_COUNT}`;
}
