// The charts with a column for each period.

import { html, nothing, svg } from "./lit-html.js";
import { formatCount, formatNumber, formatPercent } from "./format.js";
import { drillDown } from "./navigation.js";

const MAX_AXIS_LABEL_COUNT = 6;
/** Longer gaps are shortened, so that one stray date does not compress the rest of the chart. */
const MAX_GAP_SLOT_COUNT = 3;
const MAX_DOTTED_SLOT_COUNT = 60;
const GRID_SHARES = [1, 0.75, 0.5, 0.25, 0];
/** Upper ends of an axis whose quarters are short decimals. */
const AXIS_PERCENTS = [1, 2, 4, 8, 12, 20, 40, 60, 80, 100];

/** The share and the number of reviews in each period. */
export function renderTrend(overview) {
  const points = assignSlots(overview);
  const maxCount = points.reduce((max, point) => Math.max(max, point.count), 0);
  const toColumn = ({ name, slot, count, share }) => ({
    name,
    slot,
    share,
    volume: count / maxCount,
    figures: `${formatPercent(share)} ${overview.summary.label}, ${formatCount(count, "review")}`,
  });
  const background = html`<div class="grid" aria-hidden="true">
      ${renderGridLabels(100)}<span class="volume-label">${formatNumber(maxCount)}</span>
    </div>
    <svg viewBox="0 0 ${points.at(-1).slot + 1} 1" preserveAspectRatio="none" aria-hidden="true">
      ${splitAtGaps(points).map(renderSegment)}
    </svg>`;
  return renderTimeline(points.map(toColumn), background);
}

/** For each period of the overview `baseline`, the share of its reviews that are in the summary `selection`. */
export function renderMatchRates(baseline, selection) {
  const matchCounts = new Map(selection.periods.map(({ name, count }) => [name, count]));
  const points = assignSlots(baseline).map((point) => ({ ...point, matchCount: matchCounts.get(point.name) ?? 0 }));
  const maxRate = points.reduce((max, point) => Math.max(max, point.matchCount / point.count), 0);
  const axisPercent = AXIS_PERCENTS.find((percent) => percent >= 100 * maxRate);
  const toColumn = ({ name, slot, count, matchCount }) => ({
    name,
    slot,
    share: null,
    volume: (100 * matchCount) / count / axisPercent,
    figures: `${formatPercent(matchCount / count)}, ${formatNumber(matchCount)} of ${formatCount(count, "review")}`,
  });
  const background = html`<div class="grid" aria-hidden="true">${renderGridLabels(axisPercent)}</div>`;
  return renderTimeline(points.map(toColumn), background, "rates");
}

/** The periods of an overview, each with its `slot` on the horizontal axis. */
function assignSlots({ summary, period_indices }) {
  let slot = -1;
  return summary.periods.map((period, index) => {
    slot += index ? Math.min(period_indices[index] - period_indices[index - 1], MAX_GAP_SLOT_COUNT + 1) : 1;
    return { ...period, slot };
  });
}

function renderGridLabels(maxPercent) {
  return GRID_SHARES.map((share) => html`<span .style=${`--share: ${share}`}>${maxPercent * share}%</span>`);
}

/** `columns` are `{name, slot, share, volume, figures}`: a dot at `share`, unless it is null, and a bar of `volume`. */
function renderTimeline(columns, background, className = "") {
  const slotCount = columns.at(-1).slot + 1;
  const labelStep = Math.ceil(slotCount / MAX_AXIS_LABEL_COUNT);
  let labelCount = 0;
  let nextLabelSlot = Math.floor(labelStep / 2);

  const renderColumn = ({ name, slot, share, volume, figures }, index) => {
    const hasLabel = slot >= nextLabelSlot && slot + labelStep / 2 <= slotCount;
    if (hasLabel) {
      nextLabelSlot = slot + labelStep;
      labelCount += 1;
    }
    return html`<button
      class="trend-column ${2 * slot < slotCount ? "early" : "late"}"
      .style=${`--slot: ${slot}; --share: ${share ?? 0}; --volume: ${volume}`}
      tabindex=${index ? -1 : 0}
      aria-label="${name}: ${figures}"
      @click=${() => drillDown({ period: name })}
    >
      ${share === null ? nothing : html`<span class="dot"></span>`}<span class="volume"></span>
      <span class="tooltip"><strong>${name}</strong>${figures}</span>
      ${hasLabel ? html`<span class="axis-label ${labelCount % 2 ? "" : "minor"}">${name}</span>` : nothing}
    </button>`;
  };
  const density = slotCount > MAX_DOTTED_SLOT_COUNT ? "dense" : "";
  return html`<div class="trend ${className} ${density}" .style=${`--slots: ${slotCount}`}>
    ${background}
    <div role="group" aria-label="Periods; use the arrow keys" @keydown=${moveFocus}>${columns.map(renderColumn)}</div>
  </div>`;
}

/** The runs of consecutive periods that have a share. */
function splitAtGaps(points) {
  const segments = [];
  for (const point of points.filter(({ share }) => share !== null)) {
    if (segments.at(-1)?.at(-1).slot !== point.slot - 1) segments.push([]);
    segments.at(-1).push(point);
  }
  return segments;
}

function renderSegment(points) {
  const trace = (getShare) => points.map((point) => `${point.slot + 0.5},${1 - getShare(point)}`);
  const band = [...trace((point) => point.interval[1]), ...trace((point) => point.interval[0]).reverse()];
  const line = trace((point) => point.share);
  // The repeated point gives a lone period a length, so that its round cap is drawn.
  return svg`<polygon points=${band.join(" ")}></polygon><polyline points=${[line[0], ...line].join(" ")}></polyline>`;
}

function moveFocus(event) {
  const { target, currentTarget } = event;
  const destination = {
    ArrowLeft: target.previousElementSibling,
    ArrowRight: target.nextElementSibling,
    Home: currentTarget.firstElementChild,
    End: currentTarget.lastElementChild,
  }[event.key];
  if (!destination) return;
  event.preventDefault();
  destination.focus();
}
