// The menus for the file's columns and reading options, and the errors that they resolve.

import { html, nothing } from "./lit-html.js";
import { formatCount } from "./format.js";
import { ROLE_PARAMETERS, changeOptions } from "./session.js";
import { runAfterRender, state, updateState } from "./state.js";
import { renderIcon, renderSelect } from "./widgets.js";

const ROLE_LABELS = { date: "Date column", rating: "Rating column", group: "Group by" };
const REMEDY_PATTERN = /`(\w+)(?:=([^`]*))?`/g;

/** By query parameter. An option without `choices` is a text box. */
const READING_OPTIONS = {
  encoding: {
    label: "Encoding",
    choices: {
      "windows-1252": "Western European (Windows-1252)",
      "windows-1250": "Central European (Windows-1250)",
      "windows-1251": "Cyrillic (Windows-1251)",
      macintosh: "Western European (Mac)",
      "utf-16le": "UTF-16 LE",
      "utf-16be": "UTF-16 BE",
      shift_jis: "Japanese (Shift JIS)",
      gb18030: "Chinese, simplified (GB18030)",
      big5: "Chinese, traditional (Big5)",
      "euc-kr": "Korean (EUC-KR)",
    },
  },
  sheet: { label: "Sheet" },
  header: { label: "Header row", choices: { yes: "Yes", no: "No" } },
  skip_rows: { label: "Rows to skip", type: "number" },
  delimiter: { label: "Delimiter" },
  quoting: { label: "Quoting", choices: { double: "Doubled quotes", backslash: "Backslashes", none: "None" } },
  input_format: { label: "Format", choices: { csv: "CSV", json: "JSON", lines: "One review a line" } },
  date_order: {
    label: "Date order",
    choices: { dmy: "Day, month, year", mdy: "Month, day, year", ymd: "Year, month, day" },
  },
  period: {
    label: "Trend by",
    choices: { day: "Day", week: "Week", month: "Month", quarter: "Quarter", year: "Year" },
  },
  rating_scale: { label: "Rating scale", placeholder: "Such as 1-7" },
};

export function renderColumnMenus() {
  const { description, error, options, areOptionsOpen = false } = state.file;
  const columns = error?.columns ?? description?.columns;
  const toggleOptions = () => updateState({ areOptionsOpen: !areOptionsOpen }, state.file);
  if (!columns && error?.status !== 422 && !Object.keys(options).length) return nothing;
  return html`<div class="columns" role="group" aria-label="Columns">
      ${columns ? renderTextMenu(columns) : nothing}
      ${description && !error?.columns ? Object.keys(ROLE_PARAMETERS).map(renderRoleMenu) : nothing}
      <button class="button quiet disclosure" aria-expanded=${areOptionsOpen} @click=${toggleOptions}>
        More options
      </button>
    </div>
    ${
      areOptionsOpen
        ? html`<div class="options" role="group" aria-label="More options">
          ${Object.keys(READING_OPTIONS).map(renderReadingOption)}
        </div>`
        : nothing
    }`;
}

function renderTextMenu(columns) {
  const { description, error, options } = state.file;
  const selected = error?.columns ? null : (options.text_column ?? description.text_column);
  const choices = columns.map((column) => [[column], column]);
  const title = description?.unused_title_column;
  const joined = selected && (title ? [title, ...description.text_column] : selected);
  if (joined?.length > 1) choices.push([joined, joined.join(" + ")]);
  if (!selected) choices.unshift([null, "Choose a column"]);
  const onChange = (text_column) => changeOptions({ text_column });
  return renderSelect({ label: "Text column", choices, value: selected, onChange, isInvalid: !selected });
}

function renderRoleMenu(role) {
  const { description, options } = state.file;
  const parameter = ROLE_PARAMETERS[role];
  const dependentOptions = { date: { date_order: undefined }, rating: { rating_scale: undefined } }[role];
  return renderSelect({
    label: ROLE_LABELS[role],
    choices: [["", "None"], ...description.columns.map((column) => [column, column])],
    value: options[parameter] ?? [description[parameter]].flat()[0] ?? "",
    onChange: (column) => changeOptions({ [parameter]: column, ...dependentOptions }),
    isInvalid: description.column_errors.some((error) => error.role === role),
  });
}

function renderReadingOption(parameter) {
  const { label, choices, type = "text", placeholder = "Automatic" } = READING_OPTIONS[parameter];
  const value = state.file.options[parameter] ?? "";
  const onChange = (newValue) => applyOption(parameter, newValue);
  if (choices) {
    const defaultText = parameter === "encoding" ? "UTF-8" : "Automatic";
    return renderSelect({ label, choices: [["", defaultText], ...Object.entries(choices)], value, onChange });
  }
  return html`<label class="field">
    <span>${label}</span>
    <input
      type=${type}
      min=${type === "number" ? 0 : nothing}
      placeholder=${placeholder}
      .value=${value}
      @change=${({ target }) => onChange(target.value)}
    />
  </label>`;
}

/** An option that changes the table itself discards the chosen columns, whose names may no longer exist. */
function applyOption(parameter, value) {
  const keepsColumns = ["date_order", "period", "rating_scale"].includes(parameter);
  const columnParameters = keepsColumns ? [] : ["text_column", ...Object.values(ROLE_PARAMETERS)];
  if (!keepsColumns) state.file.description = null;
  changeOptions({ ...Object.fromEntries(columnParameters.map((name) => [name, undefined])), [parameter]: value });
}

/** The server names the options that resolve an error as `name` or `name=value`. They become labels and buttons. */
export function renderRemedies(message) {
  const buttons = [];
  const text = message.replaceAll(REMEDY_PATTERN, (match, parameter, value) => {
    if (parameter === "text_column") return "“Text column”";
    if (!Object.hasOwn(READING_OPTIONS, parameter)) return match;
    const { label, choices } = READING_OPTIONS[parameter];
    // Most files that are not UTF-8 come from Excel on Windows.
    const suggestion = value ?? (parameter === "encoding" ? "windows-1252" : undefined);
    const suggestionText = choices?.[suggestion] ?? suggestion;
    if (suggestion !== undefined)
      buttons.push([`${label}: ${suggestionText}`, () => applyOption(parameter, suggestion)]);
    if (value !== undefined) return `“${label}” to “${suggestionText}”`;
    buttons.push([`Set the ${label.toLowerCase()}…`, () => focusOption(label)]);
    return `“${label}”`;
  });
  const renderButton = ([caption, onClick]) => html`<button class="button" @click=${onClick}>${caption}</button>`;
  return html`<p>${text}</p>
    ${buttons.length ? html`<div class="actions">${buttons.map(renderButton)}</div>` : nothing}`;
}

function focusOption(label) {
  updateState({ areOptionsOpen: true }, state.file);
  runAfterRender(() => {
    const fields = [...document.querySelectorAll(".options .field")];
    fields.find((field) => field.firstElementChild.textContent === label).control.focus();
  });
}

/** What the current analysis left out. */
export function renderColumnNotices() {
  const { column_errors, skipped_rows, unused_title_column, text_column } = state.file.description;
  const renderError = ({ role, error }) =>
    html`<div class="notice warning" role="status">
      ${renderIcon("alert")}
      <div><strong>The ${role} column is not used.</strong>${renderRemedies(error)}</div>
    </div>`;
  const includeTitle = () => changeOptions({ text_column: [unused_title_column, ...text_column] });
  return html`${column_errors.map(renderError)}
  ${skipped_rows ? html`<p class="note">Skipped ${formatCount(skipped_rows, "row")} above the table.</p>` : nothing}
  ${
    unused_title_column
      ? html`<p class="note">
        The title column “${unused_title_column}” is not part of the text.
        <button class="link" @click=${includeTitle}>Include it</button>
      </p>`
      : nothing
  }`;
}
