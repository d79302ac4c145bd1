// The filter that the overview, the reviews and the groups share.

import { html, nothing } from "./lit-html.js";
import { capitalize, formatGroupName } from "./format.js";
import { drillDown, updateFilter } from "./navigation.js";
import { fetchFromSession } from "./session.js";
import { createQuery, hasContentCondition, state, updateState } from "./state.js";
import { renderIcon, renderSearchBox, renderSelect } from "./widgets.js";

/** With more groups, the menu becomes a text box with suggestions. */
const MAX_MENU_GROUP_COUNT = 100;
const SUGGESTION_COUNT = 20;
const ASPECT_VERBS = { positive: "Praises", negative: "Blames", mixed: "Praises and blames" };

const getGroupChoices = createQuery(fetchFromSession("groups"));

const CHIP_TEXTS = {
  search: (search) => `Contains ${search}`,
  sentiment: capitalize,
  class: (label) => `Predicted ${label}`,
  declined: () => "No prediction",
  group: formatGroupName,
  period: String,
  aspect: (aspect) => `${ASPECT_VERBS[state.view.filter.aspect_sentiment] ?? "Mentions"} ${aspect}`,
  stars: (stars) => `Predicted stars: ${stars}`,
  rating: (stars) => `Rated ${stars} of 5`,
  contradicting: () => "Contradicts its rating",
};

export function renderFilters() {
  const { summary } = state.file.overview;
  const { filter } = state.view;
  const aspects = summary.aspects.map((aspect) => aspect.name);
  return html`<div class="filters" role="search" aria-label="Filter the reviews">
      ${renderSearchBox({
        label: "Search reviews",
        placeholder: 'Words, or a "phrase"',
        value: filter.search ?? "",
        onChange: (search) => updateFilter({ search: search.trim() ? search : undefined }),
      })}
      ${renderSentimentMenu(summary, filter)} ${summary.by === null ? nothing : renderGroupFilter(summary, filter)}
      ${
        summary.period
          ? renderMenu(
              "Period",
              "period",
              summary.periods.map((period) => period.name),
            )
          : nothing
      }
      ${renderMenu("Aspect", "aspect", aspects, { aspect_sentiment: undefined })}
      ${
        filter.aspect === undefined
          ? nothing
          : renderSelect({
              label: "Opinion of it",
              choices: [[undefined, "Any"], ...Object.entries(ASPECT_VERBS)],
              value: filter.aspect_sentiment,
              onChange: (aspect_sentiment) => updateFilter({ aspect_sentiment }),
            })
      }
    </div>
    ${renderChips(filter)}`;
}

/** The selected name is listed even if `names` lack it, as for an aspect that only one group mentions. */
function renderMenu(label, condition, names, otherConditions = {}) {
  const value = state.view.filter[condition];
  const choices = [...new Set([...names, value])].filter((name) => name !== undefined);
  return renderSelect({
    label,
    choices: [[undefined, "All"], ...choices.map((name) => [name, formatGroupName(name)])],
    value,
    onChange: (name) => updateFilter({ [condition]: name, ...otherConditions }),
  });
}

function renderSentimentMenu({ sentiments, classes }, filter) {
  const condition = sentiments.length ? "sentiment" : "class";
  const labels = (sentiments.length ? sentiments : classes).map((share) => share.label);
  const choices = labels.map((label) => [{ [condition]: label }, capitalize(label)]);
  return renderSelect({
    label: sentiments.length ? "Sentiment" : "Prediction",
    choices: [[{}, "All"], ...choices, [{ declined: true }, "No prediction"]],
    value: filter.declined ? { declined: true } : { [condition]: filter[condition] },
    onChange: (choice) => updateFilter({ [condition]: undefined, declined: undefined, ...choice }),
  });
}

function renderGroupFilter({ group_count }, filter) {
  const { file } = state;
  const isMenu = group_count <= MAX_MENU_GROUP_COUNT;
  const parameters = isMenu
    ? { sort: "name", limit: MAX_MENU_GROUP_COUNT }
    : { sort: "count", descending: true, limit: SUGGESTION_COUNT, name: file.typedGroup ?? "" };
  const names = getGroupChoices(parameters, file.overview).data?.items.map((group) => group.name) ?? [];
  if (isMenu) return renderMenu("Group", "group", names);
  const handleInput = ({ target, inputType = "insertReplacementText" }) => {
    updateState({ typedGroup: target.value }, file);
    const isSuggestion = inputType === "insertReplacementText" && names.includes(target.value);
    if (isSuggestion || !target.value) updateFilter({ group: target.value || undefined });
  };
  const handleChange = ({ target }) => {
    const typed = target.value.trim();
    updateFilter({ group: names.find((name) => name.toLowerCase() === typed.toLowerCase()) ?? (typed || undefined) });
  };
  return html`<label class="field">
      <span>Group</span>
      <input
        list="group-names"
        autocomplete="off"
        placeholder="All; type a name"
        .value=${filter.group ?? ""}
        @input=${handleInput}
        @change=${handleChange}
      />
    </label>
    <datalist id="group-names">${names.map((name) => html`<option value=${name}></option>`)}</datalist>`;
}

function renderChips(filter) {
  const conditions = Object.keys(CHIP_TEXTS).filter((condition) => condition in filter);
  if (!conditions.length) return nothing;
  const removeConditions = (names) => {
    document.getElementById(`tab-${state.view.tab}`).focus();
    updateFilter(Object.fromEntries(names.map((name) => [name, undefined])));
  };
  const renderChip = (condition) => {
    const text = CHIP_TEXTS[condition](filter[condition]);
    const remove = () => removeConditions(condition === "aspect" ? ["aspect", "aspect_sentiment"] : [condition]);
    return html`<button class="chip" aria-label="Remove the filter ${text}" @click=${remove}>
      <bdi>${text}</bdi>${renderIcon("close")}
    </button>`;
  };
  return html`<div class="chips">
    <span class="muted">Filtered by</span>${conditions.map(renderChip)}
    <button class="link" @click=${() => removeConditions(Object.keys(filter))}>Clear all</button>
    ${state.view.tab === "reviews" && hasContentCondition(filter) ? renderOverviewLink(filter) : nothing}
  </div>`;
}

function renderOverviewLink(filter) {
  const { by, period } = state.file.overview.summary;
  const questions = [by !== null && !("group" in filter) && "where", period && !("period" in filter) && "when"];
  const caption = questions.filter(Boolean).join(" and ");
  if (!caption) return nothing;
  return html`<button class="link overview-link" @click=${() => drillDown({}, "overview")}>
    See ${caption}${renderIcon("next")}
  </button>`;
}
