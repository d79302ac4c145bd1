// A table that the server sorts and pages, so that the document never holds more than one page of rows.

import { html, nothing } from "./lit-html.js";
import { formatCount, formatNumber } from "./format.js";
import { updateTable } from "./navigation.js";
import { state } from "./state.js";
import { renderIcon, renderSelect } from "./widgets.js";

export const PAGE_LENGTH = 50;

/**
 * `name` is the table's key in the view, and `page` its response. A column is `{heading, className, renderCell}`,
 * with `sort` and `isFirstDescending` if it sorts. Falsy columns are left out.
 */
export function renderTable({ name, noun, columns, page }) {
  const shownColumns = columns.filter(Boolean);
  const renderCell = (item, { heading, className, renderCell }) =>
    html`<td class=${className} data-heading=${heading}>${renderCell(item)}</td>`;
  const renderRow = (item) => html`<tr>${shownColumns.map((column) => renderCell(item, column))}</tr>`;
  return html`<div class="table-bar">
      <h2 id="${name}-count" aria-live="polite">${formatCount(page.count, noun)}</h2>
      ${renderSortMenu(name, shownColumns)} ${renderPager(name, page.count, "top")}
    </div>
    <table class="table ${name}" aria-labelledby="${name}-count">
      <thead><tr>${shownColumns.map((column) => renderHeading(name, column))}</tr></thead>
      <tbody>${page.items.map(renderRow)}</tbody>
    </table>
    <div class="table-bar">${renderPager(name, page.count, "bottom")}</div>`;
}

function renderHeading(name, { heading, className, sort, isFirstDescending = false }) {
  if (!sort) return html`<th scope="col" class=${className}>${heading}</th>`;
  const settings = state.view[name];
  const isActive = settings.sort === sort;
  const order = settings.descending ? "descending" : "ascending";
  const toggle = () => updateTable(name, { sort, descending: isActive ? !settings.descending : isFirstDescending });
  return html`<th scope="col" class=${className} aria-sort=${isActive ? order : nothing}>
    <button @click=${toggle}>${heading}</button>
  </th>`;
}

/** Replaces the headings on a narrow screen. */
function renderSortMenu(name, columns) {
  const listOrders = ({ heading, sort }) => [
    [{ sort, descending: false }, `${heading}, ascending`],
    [{ sort, descending: true }, `${heading}, descending`],
  ];
  const choices = columns.filter((column) => column.sort).flatMap(listOrders);
  const { sort, descending } = state.view[name];
  const value = { sort, descending };
  if (!columns.some((column) => column.sort === sort)) choices.unshift([value, "Ranking"]);
  const onChange = (order) => updateTable(name, order);
  return html`<div class="sort-menu">${renderSelect({ label: "Sort by", choices, value, onChange })}</div>`;
}

function renderPager(name, count, position) {
  const pageCount = Math.ceil(count / PAGE_LENGTH);
  if (pageCount < 2) return nothing;
  const pageNumber = state.view[name].offset / PAGE_LENGTH + 1;
  const openPage = (number) => {
    const validNumber = Math.min(Math.max(Math.round(number) || 1, 1), pageCount);
    updateTable(name, { offset: (validNumber - 1) * PAGE_LENGTH });
    if (position === "bottom" && validNumber !== pageNumber) document.getElementById("explorer").scrollIntoView();
    return validNumber;
  };
  const renderButton = (icon, number) =>
    html`<button
      class="button square"
      aria-label="${icon === "next" ? "Next" : "Previous"} page"
      aria-disabled=${number < 1 || number > pageCount}
      @click=${() => openPage(number)}
    >
      ${renderIcon(icon)}
    </button>`;
  return html`<nav class="pager" aria-label="Pages, at the ${position}">
    ${renderButton("previous", pageNumber - 1)}
    <label>
      Page
      <input
        inputmode="numeric"
        .value=${String(pageNumber)}
        @change=${({ target }) => (target.value = openPage(Number(target.value.replaceAll(",", ""))))}
      />
      of ${formatNumber(pageCount)}
    </label>
    ${renderButton("next", pageNumber + 1)}
  </nav>`;
}
