// The API key and its dialog. The key lives in one variable: not in the address, a cookie or storage.

import { html, nothing } from "./lit-html.js";
import { state, updateState } from "./state.js";

const dialog = document.getElementById("key-dialog");
const input = document.getElementById("key");
let key = "";

export const getAuthorizationHeaders = () => (key ? { Authorization: `Bearer ${key}` } : {});

function openDialog() {
  if (dialog.open) return;
  document.getElementById("key-error").textContent = key ? "The server did not accept that key." : "";
  input.value = "";
  dialog.showModal();
}

/** Asks for the key, and resolves when one is given. A dismissed dialog leaves the request waiting. */
export function waitForKey() {
  updateState({ isKeyMissing: true });
  openDialog();
  return new Promise((resolve) => dialog.addEventListener("keychange", resolve, { once: true }));
}

export function renderKeyNotice() {
  if (!state.isKeyMissing) return nothing;
  return html`<div id="key-notice" class="notice warning" role="status">
    <p>This server needs its API key before it reads anything.</p>
    <button class="button" @click=${openDialog}>Enter the key</button>
  </div>`;
}

document.getElementById("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  key = input.value.trim();
  input.value = "";
  dialog.close();
  updateState({ isKeyMissing: false });
  dialog.dispatchEvent(new Event("keychange"));
});
