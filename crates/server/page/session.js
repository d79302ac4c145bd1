// The open file and its session on the server: upload, analysis, progress, cancellation and deletion.

import { callApi, postJson, uploadBlob } from "./api.js";
import { formatBytes, formatNumber } from "./format.js";
import { getAuthorizationHeaders } from "./key.js";
import { resetHistory } from "./navigation.js";
import { INITIAL_VIEW, runAfterRender, state, updateState } from "./state.js";

const PROGRESS_INTERVAL_MS = 200;
/** Well below the server's `session_timeout_seconds`. */
const KEEP_ALIVE_INTERVAL_MS = 20_000;

/** The query parameter of each column that the server can detect. */
export const ROLE_PARAMETERS = { date: "date_column", rating: "rating_column", group: "by" };

/** Replaces the open file. Nothing of the previous one, such as its options, carries over. */
export function openFile(source, isDirectory = false) {
  closeFile();
  const file = {
    source,
    isDirectory,
    name: source.name,
    /** The user's choices, by query parameter. An empty string turns a column off. */
    options: {},
    /** `working`, `ready`, `failed` or `cancelled`. */
    status: "working",
    /** The columns of the latest analysis, which the menus keep showing during the next one. */
    description: null,
    /** The unfiltered overview. It exists only while `status` is `ready`, and identifies the analysis. */
    overview: null,
    downloads: new Map(),
  };
  updateState({ file });
  analyzeFile(file);
}

export function closeFile() {
  const { file } = state;
  if (file) {
    file.controller.abort();
    cancelDownloads(file);
    deleteSession(file);
  }
  updateState({ file: null, dropError: "" });
  resetHistory();
}

export function cancelAnalysis() {
  state.file.controller.abort();
  updateState({ status: "cancelled" }, state.file);
  runAfterRender(() => document.getElementById("retry").focus());
}

/** Analyzes the file again with other options; `undefined` restores one's default. */
export function changeOptions(changes) {
  const { file, view } = state;
  Object.assign(file.options, changes);
  cancelDownloads(file);
  resetHistory({ ...INITIAL_VIEW, tab: view.tab });
  analyzeFile(file);
}

export function analyzeFile(file) {
  file.controller?.abort();
  file.controller = new AbortController();
  const { signal } = file.controller;
  updateState({ status: "working", progress: { stage: "Reading" }, overview: null, error: null }, file);
  file.completion = runAnalysis(file, signal).then(
    (result) => signal.aborted || updateState({ status: "ready", ...result }, file),
    (error) => {
      if (signal.aborted) return;
      updateState({ status: "failed", error }, file);
      runAfterRender(() => document.getElementById("file-error").scrollIntoView({ block: "nearest" }));
    },
  );
}

async function runAnalysis(file, signal) {
  const isSessionAlive = file.sessionPath && (await fetchProgress(file).catch(() => false));
  if (!isSessionAlive) await createSession(file, signal);
  const request = callApi(`${file.sessionPath}/analysis?${buildQuery(file)}`, { method: "POST", signal });
  const stopPolling = pollProgress(file, signal);
  const description = await (await request.finally(stopPolling)).json();
  signal.throwIfAborted();
  updateState({ progress: { stage: "Summarizing" } }, file);
  const overview = await (await postJson(`${file.sessionPath}/overview`, {}, signal)).json();
  return { description, overview };
}

async function createSession(file, signal) {
  file.blob ??= await readSource(file);
  const total = file.blob.size;
  const reportProgress = (done) => {
    const detail = `${formatBytes(done)} of ${formatBytes(total)}`;
    updateState({ progress: { stage: "Uploading", done, total, detail } }, file);
  };
  const { id } = await (await uploadBlob("sessions", file.blob, reportProgress, signal)).json();
  const session = { sessionPath: `sessions/${id}` };
  if (signal.aborted) deleteSession(session);
  signal.throwIfAborted();
  Object.assign(file, session);
}

/** Copies the file, so that an expired session is restored from the same bytes even if the file changes. */
async function readSource({ source, name, isDirectory }) {
  if (isDirectory) throw new Error(`${name} is a folder. Drop one of its files, or a zip archive of it.`);
  const limit = state.info?.limits.file_bytes;
  if (source.size > limit) {
    const sizes = `${formatBytes(source.size)}, and this server takes up to ${formatBytes(limit)}`;
    throw new Error(`${name} has ${sizes}. Split it, or use the command “reelsense summarize”.`);
  }
  const bytes = await source.arrayBuffer().catch(() => {
    throw new Error(`The browser cannot read ${name}. It may be a folder, or have been moved. Choose it again.`);
  });
  return new Blob([bytes]);
}

function buildQuery({ name, options }) {
  const query = new URLSearchParams({ name });
  for (const [parameter, values] of Object.entries(options)) {
    for (const value of [values].flat().filter(Boolean)) query.append(parameter, value);
  }
  for (const [role, parameter] of Object.entries(ROLE_PARAMETERS)) {
    if (options[parameter] === undefined) query.append("detect", role);
  }
  return query;
}

const fetchProgress = async (file) => (await callApi(file.sessionPath)).json();

/** Returns the function that stops the polling. */
function pollProgress(file, signal) {
  let isStopped = false;
  const poll = async () => {
    const rows = await fetchProgress(file).catch(() => null);
    if (isStopped || signal.aborted) return;
    if (rows) updateState({ progress: describeProgress(rows) }, file);
    setTimeout(poll, PROGRESS_INTERVAL_MS);
  };
  setTimeout(() => isStopped || poll(), PROGRESS_INTERVAL_MS);
  return () => (isStopped = true);
}

function describeProgress({ read_rows, scored_rows: done, total_rows: total }) {
  if (total === null) return { stage: "Reading", detail: `${formatNumber(read_rows)} rows` };
  if (done === total) return { stage: "Summarizing" };
  const detail = `${formatNumber(done)} of ${formatNumber(total)} reviews`;
  return { stage: "Scoring", done, total, detail };
}

/** Posts to the open file's session. If that has expired, as while a laptop sleeps, the file is analyzed again. */
export async function querySession(path, query, signal) {
  const { file } = state;
  try {
    return await postJson(`${file.sessionPath}/${path}`, query, signal);
  } catch (error) {
    if (error.status !== 404 || file !== state.file) throw error;
    if (file.status === "ready") analyzeFile(file);
    await file.completion;
    return postJson(`${file.sessionPath}/${path}`, query, signal);
  }
}

export const fetchFromSession = (path) => async (query, signal) => (await querySession(path, query, signal)).json();

function cancelDownloads(file) {
  for (const download of file.downloads.values()) download.controller.abort();
  file.downloads.clear();
}

/** `keepalive` lets the request outlive the page. If it fails, the session expires. */
function deleteSession({ sessionPath }) {
  const request = { method: "DELETE", headers: getAuthorizationHeaders(), keepalive: true };
  if (sessionPath) fetch(sessionPath, request).catch(() => {});
}

window.addEventListener("pagehide", () => state.file && deleteSession(state.file));
setInterval(() => state.file?.sessionPath && fetchProgress(state.file).catch(() => {}), KEEP_ALIVE_INTERVAL_MS);
