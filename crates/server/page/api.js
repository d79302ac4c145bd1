// Requests to the server. Every failure is an `ApiError` whose message is for the user.

import { getAuthorizationHeaders, waitForKey } from "./key.js";

const NETWORK_ERROR_MESSAGE = "The request did not reach the server. Is it still running?";
/** Firefox repeats an upload that gets 408, and then reports a network error. */
const UPLOAD_ERROR_MESSAGE = "The upload was too slow or was interrupted, or the server is no longer running.";
const STATUS_MESSAGES = {
  408: "The upload was too slow or was interrupted, so the server stopped waiting. Check your connection.",
  429: "The server is busy with other requests. Try again in a moment.",
};

export class ApiError extends Error {
  /** `status` is 0 without a response. `columns` are the choices for an ambiguous text column. */
  constructor(message, status, columns) {
    super(message);
    this.status = status;
    this.columns = columns;
  }
}

/** Repeats `send` until the server accepts the API key. */
async function sendAuthorized(send, signal, networkErrorMessage = NETWORK_ERROR_MESSAGE) {
  for (;;) {
    signal?.throwIfAborted();
    const response = await send(getAuthorizationHeaders()).catch(() => {
      signal?.throwIfAborted();
      throw new ApiError(networkErrorMessage, 0);
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      // A proxy's errors are not JSON.
      const { error, columns } = await response.json().catch(() => ({}));
      const message = STATUS_MESSAGES[response.status] ?? error ?? `The server answered ${response.status}.`;
      throw new ApiError(message, response.status, columns);
    }
    await waitForKey();
  }
}

export function callApi(path, request = {}) {
  return sendAuthorized((headers) => fetch(path, { ...request, headers }), request.signal);
}

export function postJson(path, value, signal) {
  // A lone surrogate, as from a paste that splits an emoji, has no UTF-8 form.
  const body = JSON.stringify(value, (_, field) => (typeof field === "string" ? field.toWellFormed() : field));
  return callApi(path, { method: "POST", body, signal });
}

/** Uses XMLHttpRequest, because `fetch` does not report the progress of an upload. */
export function uploadBlob(path, blob, reportProgress, signal) {
  const send = (headers) =>
    new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("POST", path);
      for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
      request.upload.onprogress = (event) => reportProgress(event.loaded);
      request.onload = () => resolve(new Response(request.response, { status: request.status }));
      request.onerror = reject;
      request.onabort = reject;
      signal.addEventListener("abort", () => request.abort());
      request.send(blob);
    });
  return sendAuthorized(send, signal, UPLOAD_ERROR_MESSAGE);
}
