// The table of groups.

import { html } from "./lit-html.js";
import { capitalize, formatDecimal, formatGroupName, formatNumber, formatPercent, formatShareName } from "./format.js";
import { drillDown, updateTable } from "./navigation.js";
import { listTopAspects } from "./overview.js";
import { fetchFromSession } from "./session.js";
import { createQuery, state } from "./state.js";
import { PAGE_LENGTH, renderTable } from "./table.js";
import { renderEmpty, renderQuery, renderSearchBox, renderSelect, renderShareBar } from "./widgets.js";

const MIN_COUNT_CHOICES = [5, 10, 30, 100];
const LISTED_ASPECT_COUNT = 3;

const getPage = createQuery(fetchFromSession("groups"));

export function renderGroups() {
  const { summary } = state.file.overview;
  if (summary.by === null) {
    const advice = "Choose a column under “Group by” above, such as the product or the branch.";
    return html`<div class="card">${renderEmpty("No groups yet", advice)}</div>`;
  }
  const { filter, groups: settings } = state.view;
  const query = getPage({ filter, ...settings, limit: PAGE_LENGTH }, state.file.overview);
  const renderPage = (page) =>
    page.count
      ? renderTable({ name: "groups", noun: "group", columns: listColumns(summary), page })
      : renderEmpty("No group matches", "Remove a filter, or search for another name.");
  const renderRanking = (caption, descending) =>
    html`<button
      class="button"
      title="Ranks by the cautious end of the 95% interval, so that a small group does not lead by chance"
      aria-pressed=${settings.sort === "interval" && settings.descending === descending}
      @click=${() => updateTable("groups", { sort: "interval", descending })}
    >
      ${caption}
    </button>`;
  return html`<div class="card flush">
    <div class="table-tools">
      ${renderSearchBox({
        label: "Find a group",
        placeholder: "Part of its name",
        value: settings.name,
        onChange: (name) => updateTable("groups", { name }),
      })}
      ${renderSelect({
        label: "Size",
        choices: [[0, "Any"], ...MIN_COUNT_CHOICES.map((count) => [count, `${count} reviews or more`])],
        value: settings.min_count,
        onChange: (min_count) => updateTable("groups", { min_count }),
      })}
      <div class="actions">${renderRanking("Lowest first", false)}${renderRanking("Highest first", true)}</div>
    </div>
    ${renderQuery(query, renderPage)}
  </div>`;
}

function listColumns(summary) {
  const createNumberColumn = (heading, sort, renderCell) => ({ heading, sort, className: "number", renderCell });
  const renderName = ({ name }) =>
    html`<button class="link" @click=${() => drillDown({ group: name }, "overview")}>
      <bdi>${formatGroupName(name)}</bdi>
    </button>`;
  const renderCount = ({ name, count }) =>
    html`<button class="link" title="Show these reviews" @click=${() => drillDown({ group: name })}>
      ${formatNumber(count)}
    </button>`;
  const renderShare = (group) => html`<span class="share">${formatPercent(group.share)}${renderShareBar(group)}</span>`;
  return [
    { heading: capitalize(summary.by), sort: "name", className: "name", renderCell: renderName },
    { ...createNumberColumn("Reviews", "count", renderCount), isFirstDescending: true },
    { heading: formatShareName(summary), sort: "share", className: "share-cell", renderCell: renderShare },
    summary.predicted_stars !== null &&
      createNumberColumn("Predicted stars", "stars", (group) => formatDecimal(group.predicted_stars)),
    summary.rating_scale && createNumberColumn("Rating", "rating", (group) => formatDecimal(group.mean_rating)),
    { heading: "Most blamed", className: "aspects", renderCell: (group) => renderAspects(group, "negative") },
    { heading: "Most praised", className: "aspects", renderCell: (group) => renderAspects(group, "positive") },
  ];
}

function renderAspects(group, side) {
  const renderAspect = (aspect) =>
    html`<button
      class="badge ${side}"
      @click=${() => drillDown({ group: group.name, aspect: aspect.name, aspect_sentiment: side })}
    >
      <bdi>${aspect.name}</bdi> <small>${formatNumber(aspect[side])}</small>
    </button>`;
  const aspects = listTopAspects(group, side, LISTED_ASPECT_COUNT);
  return aspects.length ? aspects.map(renderAspect) : "–";
}
