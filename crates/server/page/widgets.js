// Small views that several parts of the page share. Values in templates are text: none is ever parsed as markup.

import { html, nothing } from "./lit-html.js";
import { formatDecimal, formatInterval, getColorClass } from "./format.js";

const ICON_PATHS = {
  upload: "M12 16V4m-5 5 5-5 5 5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
  download: "M12 4v12m-5-5 5 5 5-5M5 20h14",
  file: "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zm0 0v5h5M9 13h6m-6 4h4",
  close: "M6 6l12 12M18 6 6 18",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm9 16-4-4",
  lock: "M6 11h12v9H6zm2.5 0V8a3.5 3.5 0 0 1 7 0v3",
  previous: "m14 6-6 6 6 6",
  next: "m10 6 6 6-6 6",
  alert: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 5v5m0 3.5v.01",
};

export function renderIcon(name) {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICON_PATHS[name]}></path></svg>`;
}

/** `choices` are `[value, text]` pairs. Values are compared as JSON, and need not be strings. */
export function renderSelect({ label, choices, value, onChange, isInvalid = false }) {
  const selectedIndex = choices.findIndex(([choice]) => JSON.stringify(choice) === JSON.stringify(value));
  const renderOption = ([, text], index) => html`<option .selected=${index === selectedIndex}>${text}</option>`;
  return html`<label class="field">
    <span>${label}</span>
    <select
      aria-label=${label}
      aria-invalid=${isInvalid}
      @change=${({ target }) => onChange(choices[target.selectedIndex][0])}
    >
      ${choices.map(renderOption)}
    </select>
  </label>`;
}

/** A search box that reports its value after a pause in typing, or on Enter. */
export function renderSearchBox({ label, placeholder, value, onChange }) {
  const commit = ({ target }) => {
    clearTimeout(target.debounceTimer);
    if (target.isConnected) onChange(target.value);
  };
  const scheduleCommit = ({ target }) => {
    clearTimeout(target.debounceTimer);
    target.debounceTimer = setTimeout(commit, 250, { target });
  };
  return html`<label class="field search">
    <span>${label}</span>
    ${renderIcon("search")}
    <input
      type="search"
      autocomplete="off"
      placeholder=${placeholder}
      .value=${value}
      @input=${scheduleCommit}
      @keydown=${(event) => event.key === "Enter" && commit(event)}
    />
  </label>`;
}

/** Renders the data of `query`, and marks it as outdated while newer data loads. */
export function renderQuery(query, renderData) {
  if (query.error) {
    return html`<div class="notice error" role="alert">
      <p>${query.error.message}</p>
      <button class="button" @click=${query.retry}>Try again</button>
    </div>`;
  }
  return html`<div class="query" aria-busy=${query.isLoading}>
    ${query.isLoading ? html`<p class="loading"><span class="spinner"></span>Loading…</p>` : nothing}
    <div class="query-data">${query.data ? renderData(query.data) : nothing}</div>
  </div>`;
}

export function renderEmpty(title, advice) {
  return html`<div class="empty"><strong>${title}</strong><p class="muted">${advice}</p></div>`;
}

export const renderNoMatch = () => renderEmpty("No review matches", "Remove a filter, or search for other words.");

export function renderBadge(label, labels) {
  return html`<span class="badge ${getColorClass(label, labels)}"><bdi>${label}</bdi></span>`;
}

/** Five stars, filled up to `stars`. */
export function renderStars(stars) {
  if (stars === null) return "–";
  return html`<span class="stars" role="img" aria-label="${formatDecimal(stars, 1)} of 5 stars">
    <span class="star-row" .style=${`--fill: ${20 * stars}%`}></span>${formatDecimal(stars, 1)}
  </span>`;
}

/** A bar filled to `share`, with a whisker over its `interval`. */
export function renderShareBar({ share, interval }) {
  if (share === null) return html`<span></span>`;
  const style = `--share: ${share}; --low: ${interval[0]}; --high: ${interval[1]}`;
  const title = `95% interval: ${formatInterval(interval)}`;
  return html`<span class="share-bar" title=${title} .style=${style}></span>`;
}
