// Changes of tab and filter, which the browser's Back button undoes.

import { INITIAL_VIEW, runAfterRender, state, updateState } from "./state.js";

/** The views by history entry id. They stay out of `history.state`, which browsers save to disk. */
const views = new Map();
let entryId = 0;

function recordView(method) {
  entryId += 1;
  history[method](`${performance.timeOrigin}:${entryId}`, "");
  views.set(history.state, state.view);
}

/** Changes the view without a history entry. */
export function updateView(changes) {
  updateState({ view: { ...state.view, ...changes } });
  views.set(history.state, state.view);
}

export function updateTable(name, changes) {
  updateView({ [name]: { ...state.view[name], offset: 0, ...changes } });
}

/** Forgets all earlier views, whose filters name groups and periods that may no longer exist. */
export function resetHistory(view = INITIAL_VIEW) {
  views.clear();
  updateState({ view });
  recordView("replaceState");
}

/** Merges `conditions` into the filter; `undefined` removes one. Tables return to their first page. */
export function updateFilter(conditions) {
  const entries = Object.entries({ ...state.view.filter, ...conditions });
  updateView({ filter: Object.fromEntries(entries.filter(([, value]) => value !== undefined)) });
  updateTable("reviews", {});
  updateTable("groups", {});
}

export function openTab(tab) {
  if (tab === state.view.tab) return;
  recordView("pushState");
  updateView({ tab });
}

/** Opens `tab` with further `conditions`, and moves the focus there, since the clicked element disappears. */
export function drillDown(conditions, tab = "reviews") {
  recordView("pushState");
  updateView({ tab });
  updateFilter(conditions);
  runAfterRender(() => {
    document.getElementById(`tab-${tab}`).focus({ preventScroll: true });
    document.getElementById("explorer").scrollIntoView();
  });
}

window.addEventListener("popstate", (event) => {
  if (views.has(event.state)) updateState({ view: views.get(event.state) });
});
