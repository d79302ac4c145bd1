// The entry point: renders the page, and receives dropped and chosen files.

import { html, nothing, render } from "./lit-html.js";
import { callApi } from "./api.js";
import { chooseFile, renderWorkspace } from "./file.js";
import { formatBytes } from "./format.js";
import { renderKeyNotice } from "./key.js";
import { renderReviewPanel } from "./review.js";
import { openFile } from "./session.js";
import { renderRequests, requestRender, runAfterRender, state, updateState } from "./state.js";
import { renderIcon } from "./widgets.js";

function renderPage() {
  return html`<header class="masthead">
      <span class="brand"><img src="page/icon.svg" alt="" width="26" height="26" />reelsense</span>
      <a href="openapi.json" target="_blank">API</a>
    </header>
    <main>
      ${renderKeyNotice()}
      ${state.dropError ? html`<p id="drop-error" class="notice error" role="alert">${state.dropError}</p>` : nothing}
      ${state.file ? renderWorkspace() : renderStart()}
    </main>
    <footer>
      ${renderIcon("lock")}
      <p>Your texts go to this server only, and it discards them when you close the file or leave the page.</p>
    </footer>
    ${state.isDragging ? html`<div class="drop-overlay"><p>Drop the file to analyze it</p></div>` : nothing}`;
}

function renderStart() {
  const limit = state.info ? `, up to ${formatBytes(state.info.limits.file_bytes)}` : "";
  return html`<div class="hero">
      <h1>Find out what your reviews say</h1>
      <p>What is wrong, where, since when, and in whose words.</p>
    </div>
    <div class="start">
      <section id="drop" class="card drop" aria-labelledby="drop-title" @click=${chooseFile}>
        <span class="tile">${renderIcon("upload")}</span>
        <h2 id="drop-title">Drop a file of reviews</h2>
        <p class="muted">CSV, Excel, OpenDocument, JSON or Parquet${limit}</p>
        <button id="choose" class="button primary">Choose a file</button>
        <p class="muted hint">The text, date, rating and group columns are found for you.</p>
      </section>
      ${renderReviewPanel()}
    </div>`;
}

function receiveFiles(files, isDirectory) {
  if (files.length > 1) {
    updateState({ dropError: `That was ${files.length} files. Drop one at a time.` });
    runAfterRender(() => document.getElementById("drop-error").scrollIntoView({ block: "nearest" }));
  } else if (files.length) {
    openFile(files[0], isDirectory);
    runAfterRender(() => {
      document.getElementById("file-name").focus({ preventScroll: true });
      window.scrollTo(0, 0);
    });
  }
}

document.getElementById("file").addEventListener("change", ({ target }) => {
  receiveFiles([...target.files], false);
  // Otherwise choosing the same file again, after editing it, would raise no event.
  target.value = "";
});

// The whole window accepts drops: otherwise a drop outside the target would navigate away.
for (const type of ["dragover", "dragleave", "drop"]) {
  window.addEventListener(type, (event) => {
    const { types, files, items } = event.dataTransfer;
    if (!types.includes("Files")) return;
    event.preventDefault();
    // `dragleave` also fires between elements, and then has a related target.
    const isDragging = type === "dragover" || (type === "dragleave" && event.relatedTarget !== null);
    if (isDragging !== state.isDragging) updateState({ isDragging });
    if (type === "drop")
      receiveFiles(
        [...files],
        [...items].some((item) => item.webkitGetAsEntry()?.isDirectory),
      );
  });
}

renderRequests.addEventListener("render", () => render(renderPage(), document.getElementById("app")));
requestRender();

// This asks for the API key, if one is required. Any other error recurs on the next request, which shows it.
callApi("info")
  .then(async (response) => updateState({ info: await response.json() }))
  .catch(() => {});
