// The download menu. Each download is a request of its own, so that several can run at once.

import { html, nothing } from "./lit-html.js";
import { querySession } from "./session.js";
import { requestRender, state, updateState } from "./state.js";
import { renderIcon } from "./widgets.js";

/** A browser reads a blob's address after the click on it has returned. */
const REVOKE_DELAY_MS = 60_000;

const DOWNLOADS = [
  { file: "scored.csv", title: "Scored rows (CSV)", note: "Every row and column, with its predictions" },
  { file: "scored.xlsx", title: "Scored rows (Excel)", note: "The same, as a workbook" },
  {
    file: "summary.xlsx",
    title: "Summary workbook",
    note: "Charts, groups, trends, aspects and reviews",
    isSummary: true,
  },
  { file: "report.html", title: "Report", note: "One page to print or send", isSummary: true },
];

const hasFilter = () => Object.keys(state.view.filter).length > 0;

async function startDownload({ file, title, isSummary }) {
  const { downloads, name } = state.file;
  const filter = isSummary ? state.view.filter : {};
  const key = JSON.stringify([file, filter]);
  document.getElementById("download-menu").hidePopover();
  if (downloads.has(key) && !downloads.get(key).error) return;
  const download = { title, controller: new AbortController() };
  const suffix = isSummary && hasFilter() ? `filtered-${file}` : file;
  downloads.set(key, download);
  requestRender();
  try {
    const response = await querySession(`download/${file}`, { filter }, download.controller.signal);
    saveBlob(await response.blob(), `${name.replace(/\.[^.]*$/, "")}-${suffix}`);
    downloads.delete(key);
    requestRender();
  } catch (error) {
    updateState({ error }, download);
  }
}

function saveBlob(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_DELAY_MS);
}

/** A popover is in the top layer, so it is positioned in page coordinates. */
function positionMenu({ target }) {
  const { right, bottom } = document.getElementById("download-button").getBoundingClientRect();
  target.style = `--right: ${right + scrollX}px; top: ${bottom + scrollY + 6}px`;
}

export function renderDownloadMenu() {
  const renderItem = (download) =>
    html`<button @click=${() => startDownload(download)}>
      <strong>${download.title}</strong>
      <small>${download.note}${download.isSummary && hasFilter() ? ", for the filtered reviews" : ""}</small>
    </button>`;
  const isDisabled = state.file.status !== "ready";
  return html`<button id="download-button" class="button primary" popovertarget="download-menu" ?disabled=${isDisabled}>
      ${renderIcon("download")}Download
    </button>
    <div id="download-menu" class="menu" popover @beforetoggle=${positionMenu}>${DOWNLOADS.map(renderItem)}</div>`;
}

export function renderActiveDownloads() {
  const { downloads } = state.file;
  const renderDownload = ([key, { title, error, controller }]) => {
    const remove = () => {
      controller.abort();
      downloads.delete(key);
      requestRender();
    };
    return html`<div class="toast ${error ? "error" : ""}">
      ${error ? renderIcon("alert") : html`<span class="spinner"></span>`}
      <p><strong>${title}</strong> ${error ? `failed. ${error.message}` : "is being prepared…"}</p>
      <button class="link" @click=${remove}>${error ? "Dismiss" : "Cancel"}</button>
    </div>`;
  };
  return html`<div class="toasts" role="status">${downloads.size ? [...downloads].map(renderDownload) : nothing}</div>`;
}
