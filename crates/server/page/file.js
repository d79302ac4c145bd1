// The workspace of an open file: its heading, its progress or error, and the tabs that explore it.

import { html, nothing } from "./lit-html.js";
import { renderColumnMenus, renderColumnNotices, renderRemedies } from "./columns.js";
import { renderActiveDownloads, renderDownloadMenu } from "./downloads.js";
import { renderFilters } from "./filters.js";
import { formatBytes, formatCount } from "./format.js";
import { renderGroups } from "./groups.js";
import { openTab } from "./navigation.js";
import { renderOverview } from "./overview.js";
import { renderReviewPanel } from "./review.js";
import { renderReviews } from "./reviews.js";
import { analyzeFile, cancelAnalysis, closeFile } from "./session.js";
import { runAfterRender, state } from "./state.js";
import { renderIcon } from "./widgets.js";

const TABS = {
  overview: { title: "Overview", render: renderOverview },
  reviews: { title: "Reviews", render: renderReviews },
  groups: { title: "Groups", render: renderGroups },
  review: { title: "One review", render: renderReviewPanel },
};

export const chooseFile = () => document.getElementById("file").click();

export function renderWorkspace() {
  const { name, source, status, overview, isDirectory } = state.file;
  const facts = [overview && formatCount(overview.summary.count, "review"), !isDirectory && formatBytes(source.size)];
  const close = () => {
    closeFile();
    runAfterRender(() => document.getElementById("choose").focus());
  };
  return html`<section class="card file" aria-labelledby="file-name">
      <div class="file-heading">
        <span class="tile">${renderIcon("file")}</span>
        <div class="file-title">
          <h1 id="file-name" tabindex="-1"><bdi>${name}</bdi></h1>
          <p id="file-status" class="muted" role="status">${facts.filter(Boolean).join(" · ")}</p>
        </div>
        <div class="actions">
          <button class="button" @click=${chooseFile}>Open another</button>${renderDownloadMenu()}
          <button class="button quiet square" aria-label="Close the file" title="Close the file" @click=${close}>
            ${renderIcon("close")}
          </button>
        </div>
      </div>
      ${status === "failed" ? renderError() : nothing} ${renderColumnMenus()}
      ${status === "ready" ? renderColumnNotices() : nothing}
    </section>
    ${{ working: renderProgress, cancelled: renderCancelled, ready: renderExplorer }[status]?.() ?? nothing}
    ${renderActiveDownloads()}`;
}

function renderRetryButton(caption) {
  return html`<button id="retry" class="button" @click=${() => analyzeFile(state.file)}>${caption}</button>`;
}

function renderError() {
  const { message, status, columns } = state.file.error;
  const isTransient = status !== undefined && ![413, 422].includes(status);
  const title = columns ? "Which column holds the reviews?" : "This file was not analyzed.";
  return html`<div id="file-error" class="notice ${columns ? "warning" : "error"}" role="alert">
    ${renderIcon("alert")}
    <div>
      <strong>${title}</strong>${renderRemedies(message)}
      ${isTransient ? html`<div class="actions">${renderRetryButton("Try again")}</div>` : nothing}
    </div>
  </div>`;
}

function renderProgress() {
  const { stage, done, total, detail } = state.file.progress;
  const heading = state.isKeyMissing ? "Waiting for the API key" : stage;
  return html`<section id="progress" class="card progress" aria-label="Progress">
    <h2 aria-live="polite">${heading}…</h2>
    <progress aria-label=${heading} max=${total || nothing} value=${total ? done : nothing}></progress>
    <p class="muted">${detail ?? "\u00a0"}</p>
    <button class="button" @click=${cancelAnalysis}>Cancel</button>
  </section>`;
}

function renderCancelled() {
  return html`<section id="cancelled" class="card progress" aria-label="Progress">
    <h2>Cancelled</h2>
    <p class="muted">The analysis has stopped, and there is no result.</p>
    ${renderRetryButton("Start again")}
  </section>`;
}

function renderExplorer() {
  const { tab } = state.view;
  const renderTab = ([name, { title }]) =>
    html`<button
      id="tab-${name}"
      role="tab"
      aria-selected=${name === tab}
      aria-controls="panel"
      tabindex=${name === tab ? 0 : -1}
      @click=${() => openTab(name)}
    >
      ${title}
    </button>`;
  return html`<div id="explorer">
    <div class="tabs" role="tablist" aria-label="Views" @keydown=${moveTab}>${Object.entries(TABS).map(renderTab)}</div>
    <div id="panel" role="tabpanel" aria-labelledby="tab-${tab}">
      ${tab === "review" ? nothing : renderFilters()}${TABS[tab].render()}
    </div>
  </div>`;
}

function moveTab(event) {
  const names = Object.keys(TABS);
  const index = names.indexOf(state.view.tab);
  const target = { ArrowLeft: index - 1, ArrowRight: (index + 1) % names.length, Home: 0, End: -1 }[event.key];
  if (target === undefined || event.altKey) return;
  event.preventDefault();
  openTab(names.at(target));
  document.getElementById(`tab-${names.at(target)}`).focus();
}
