// The page's state. Views are functions of it; a change takes effect through `requestRender`.

/** The tab, filter and table settings of a newly analyzed file. */
export const INITIAL_VIEW = Object.freeze({
  tab: "overview",
  filter: {},
  reviews: { sort: "row", descending: false, offset: 0 },
  groups: { sort: "count", descending: true, offset: 0, name: "", min_count: 0 },
});

export const state = {
  /** The response of `/info`. */
  info: null,
  isKeyMissing: false,
  isDragging: false,
  /** Why the latest drop was refused without replacing the open file. */
  dropError: "",
  /** The open file; see `openFile`. */
  file: null,
  view: INITIAL_VIEW,
};

/** Whether `filter` has a condition on the reviews' content or results, beyond their group and period. */
export const hasContentCondition = (filter) => Object.keys(filter).some((name) => !["group", "period"].includes(name));

export const renderRequests = new EventTarget();
let isRenderPending = false;

/** Renders once for all changes of the current task. */
export function requestRender() {
  if (isRenderPending) return;
  isRenderPending = true;
  queueMicrotask(() => {
    isRenderPending = false;
    renderRequests.dispatchEvent(new Event("render"));
  });
}

export function updateState(changes, target = state) {
  Object.assign(target, changes);
  requestRender();
}

/** Runs `callback` once the changes so far are in the document. */
export function runAfterRender(callback) {
  requestRender();
  queueMicrotask(callback);
}

/**
 * Returns a function for views that gives the state of one request: `{data, error, isLoading, retry}`.
 *
 * A call with other `parameters` aborts the request and starts another. Meanwhile `data` is the previous response,
 * which the view must mark as outdated, unless `scope` has changed too.
 */
export function createQuery(fetchData) {
  let current = {};
  return (parameters, scope) => {
    const key = JSON.stringify(parameters);
    if (current.key === key && current.scope === scope) return current;
    current.controller?.abort();
    const query = {
      key,
      scope,
      controller: new AbortController(),
      data: current.scope === scope ? current.data : undefined,
      isLoading: true,
      retry: () => updateState({ key: null }, query),
    };
    fetchData(parameters, query.controller.signal).then(
      (data) => updateState({ data, isLoading: false }, query),
      (error) => updateState({ data: undefined, error, isLoading: false }, query),
    );
    current = query;
    return query;
  };
}
