// The overview: key figures and charts of the filtered reviews. Every bar leads to its reviews.

import { html, nothing } from "./lit-html.js";
import {
  capitalize,
  formatCount,
  formatDecimal,
  formatGroupName,
  formatInterval,
  formatNumber,
  formatPercent,
  formatShareName,
  getColorClass,
} from "./format.js";
import { drillDown, updateTable } from "./navigation.js";
import { fetchFromSession } from "./session.js";
import { createQuery, hasContentCondition, state } from "./state.js";
import { renderMatchRates, renderTrend } from "./trend.js";
import { renderNoMatch, renderQuery, renderShareBar } from "./widgets.js";

const ASPECT_COUNT = 6;
const RANKED_GROUP_COUNT = 7;
const FINDING_COUNT = 6;
const MAX_CLASS_COUNT = 12;
const SENTIMENT_ORDER = ["positive", "mixed", "neutral", "negative"];
/** These conditions select reviews by their sentiment, so its trend and its ranking of groups would say nothing. */
const SENTIMENT_CONDITIONS = ["sentiment", "class", "declined", "aspect_sentiment", "stars", "rating", "contradicting"];

const getOverview = createQuery(async (query, signal) => {
  const { overview } = state.file;
  const { filter } = query;
  const fetchOverview = (conditions) =>
    Object.keys(conditions).length ? fetchFromSession("overview")({ filter: conditions }, signal) : overview;
  const fetchGroups = (order) => fetchFromSession("groups")({ filter, ...order, limit: RANKED_GROUP_COUNT }, signal);
  const hasSentimentCondition = SENTIMENT_CONDITIONS.some((name) => name in filter);
  const hasContent = hasContentCondition(filter);
  // The server caches the selection and the findings of this request for the others.
  const figures = await fetchOverview(filter);
  const [lowestGroups, largestGroups, baseline] = await Promise.all([
    hasSentimentCondition ? null : fetchGroups({ sort: "interval" }),
    hasContent && !("group" in filter) ? fetchGroups({ sort: "count", descending: true }) : null,
    hasContent && !("period" in filter) ? fetchOverview("group" in filter ? { group: filter.group } : {}) : null,
  ]);
  return { ...figures, hasSentimentCondition, lowestGroups, largestGroups, baseline };
});

export function listTopAspects({ aspects }, side, count) {
  return aspects
    .filter((aspect) => aspect[side] > 0)
    .sort((a, b) => b[side] - a[side])
    .slice(0, count);
}

export function renderOverview() {
  return renderQuery(getOverview({ filter: state.view.filter }, state.file.overview), (overview) => {
    const { summary } = overview;
    if (!summary.count) {
      return html`<div class="card">${renderNoMatch()}</div>`;
    }
    return html`${renderKeyFigures(summary)}
      <div class="cards">${renderMatchesByGroup(overview)}${renderMatchesByPeriod(overview)}</div>
      <div class="cards">${renderFindings(overview)}</div>
      <div class="cards">${renderSentiments(overview)}${renderStarCharts(overview)}</div>
      <div class="cards">${renderTrendCard(overview)}${renderLowestGroups(overview)}</div>
      <div class="cards">${renderAspects(summary, "negative")}${renderAspects(summary, "positive")}</div>`;
  });
}

function renderCard(id, title, note, content) {
  return html`<section id=${id} class="card" aria-labelledby="${id}-title">
    <h2 id="${id}-title">${title}</h2>
    <p class="muted">${note}</p>
    ${content}
  </section>`;
}

function renderKeyFigures(summary) {
  const { count, declined, share, interval, predicted_stars, mean_rating, rating_scale, contradicting } = summary;
  const renderFigure = (name, value, unit, note) =>
    html`<div class="card">
      <dt>${name}</dt>
      <dd><strong>${value}</strong> <span class="muted">${unit}</span></dd>
      <dd class="muted">${note}</dd>
    </div>`;
  const renderLink = (linkedCount, text, conditions) =>
    linkedCount
      ? html`<button class="link" @click=${() => drillDown(conditions)}>${formatNumber(linkedCount)} ${text}</button>`
      : `0 ${text}`;
  const totalCount = state.file.overview.summary.count;
  const countUnit = count < totalCount ? `of ${formatNumber(totalCount)}` : "";
  const declinedLink = renderLink(declined, "without a prediction", { declined: true });
  const intervalNote = interval ? `95% interval: ${formatInterval(interval)}` : "";
  return html`<dl class="key-figures">
    ${renderFigure("Reviews", formatNumber(count), countUnit, declinedLink)}
    ${renderFigure(formatShareName(summary), formatPercent(share), "", intervalNote)}
    ${
      predicted_stars === null
        ? nothing
        : renderFigure("Predicted stars", formatDecimal(predicted_stars), "of 5", "Mean, from the text alone")
    }
    ${
      rating_scale
        ? renderFigure(
            "Mean rating",
            formatDecimal(mean_rating),
            `of ${rating_scale[1]}`,
            renderLink(contradicting, "contradicted by the text", { contradicting: true }),
          )
        : nothing
    }
  </dl>`;
}

/** `bars` are `{name, count, share, className, conditions}`. The longest fills the width. */
function renderBars(bars, listClassName = "") {
  const maxCount = Math.max(...bars.map((bar) => bar.count), 1);
  const renderBar = ({ name, count, share, className, conditions }) =>
    html`<li>
      <button class="bar-row ${className}" ?disabled=${!count} @click=${() => drillDown(conditions)}>
        <bdi class="name">${name}</bdi>
        <span class="bar" .style=${`--share: ${count / maxCount}`}></span>
        <span class="value">${formatPercent(share)}</span>
        <span class="count">${formatNumber(count)}</span>
      </button>
    </li>`;
  return html`<ul class="bars ${listClassName}">${bars.map(renderBar)}</ul>`;
}

function renderSentiments({ summary: { sentiments, classes } }) {
  const labels = classes.map((share) => share.label);
  const toBar = (condition) => (share) => ({
    ...share,
    name: capitalize(share.label),
    className: getColorClass(share.label, labels),
    conditions: { [condition]: share.label },
  });
  const cards = [];
  if (sentiments.length) {
    const ordered = SENTIMENT_ORDER.map((label) => sentiments.find((share) => share.label === label));
    const renderSegment = ({ label, count }) =>
      html`<span
        class=${label}
        .style=${`flex-grow: ${count}`}
        @click=${() => drillDown({ sentiment: label })}
      ></span>`;
    const content = html`<div class="stack">${ordered.filter((share) => share.count).map(renderSegment)}</div>
      ${renderBars(ordered.map(toBar("sentiment")))}`;
    cards.push(renderCard("sentiments", "Sentiment", "Mixed reviews both praise and blame", content));
  }
  if (!sentiments.length || state.file.overview.has_further_classes) {
    const isTruncated = classes.length > MAX_CLASS_COUNT;
    const shown = isTruncated ? classes.toSorted((a, b) => b.count - a.count).slice(0, MAX_CLASS_COUNT) : classes;
    const note = isTruncated ? `The ${MAX_CLASS_COUNT} most frequent of ${classes.length} classes` : "By class";
    cards.push(renderCard("classes", "Predictions", note, renderBars(shown.map(toBar("class")))));
  }
  return cards;
}

function renderStarCharts({ summary, star_counts, rating_counts }) {
  const renderChart = (condition, title, note, counts) => {
    const total = counts.reduce((sum, count) => sum + count);
    const toBar = (count, index) => ({
      name: formatCount(index + 1, "star"),
      count,
      share: count / total,
      className: condition === "stars" ? "star" : "accent",
      conditions: { [condition]: index + 1 },
    });
    return total ? renderCard(condition, title, note, renderBars(counts.map(toBar).reverse())) : nothing;
  };
  const [low, high] = summary.rating_scale ?? [];
  const ratingNote =
    low === 1 && high === 5 ? "As the reviewers gave them" : `Converted from ${low}–${high} to five stars`;
  return [
    renderChart("stars", "Predicted stars", "What each text reads like", star_counts),
    renderChart("rating", "Ratings", ratingNote, rating_counts),
  ];
}

function renderMatchesByGroup({ summary, largestGroups }) {
  if (!largestGroups?.count) return nothing;
  const toBar = ({ name, count }) => ({
    name: formatGroupName(name),
    count,
    share: count / summary.count,
    className: "accent",
    conditions: { group: name },
  });
  const note = `The groups with the most of these ${formatCount(summary.count, "review")}`;
  return renderCard("where", "Where", note, renderBars(largestGroups.items.map(toBar), "wide-names"));
}

function renderMatchesByPeriod({ summary, baseline }) {
  if (!baseline || baseline.summary.periods.length < 2) return nothing;
  const note = `These reviews as a share of all reviews in each ${summary.period}`;
  return renderCard("when", "When", note, renderMatchRates(baseline, summary));
}

function renderTrendCard(overview) {
  const { periods, period, undated } = overview.summary;
  if (periods.length < 2 || overview.hasSentimentCondition) return nothing;
  const omitted = undated ? ` Leaves out ${formatCount(undated, "review")} without a date.` : "";
  const shareName = formatShareName(overview.summary);
  const note = `${shareName} by ${period}, with its 95% interval. Bars count reviews.${omitted}`;
  return renderCard("trend", "Trend", note, renderTrend(overview));
}

function renderAspects(summary, side) {
  const aspects = listTopAspects(summary, side, ASPECT_COUNT);
  // Both cards have one scale, so that their bars can be compared.
  const maxCount = Math.max(...summary.aspects.flatMap((aspect) => [aspect.positive, aspect.negative]));
  const shownQuotes = new Set();
  const renderAspect = (aspect) => {
    const quotes = aspect.quotes.filter(({ sentiment }) => sentiment === side);
    const quote = quotes.find(({ text }) => !shownQuotes.has(text)) ?? quotes[0];
    shownQuotes.add(quote?.text);
    const showReviews = () => drillDown({ aspect: aspect.name, aspect_sentiment: side });
    return html`<li>
      <button class="aspect-row ${side}" @click=${showReviews}>
        <span class="title">
          <bdi class="name">${aspect.name}</bdi>
          <bdi class="muted">${aspect[`${side}_words`].slice(0, 3).join(", ")}</bdi>
        </span>
        <span class="bar" .style=${`--share: ${aspect[side] / maxCount}`}></span>
        <span class="value">${formatNumber(aspect[side])}</span>
        ${quote ? html`<q dir="auto">${quote.text}</q>` : nothing}
      </button>
    </li>`;
  };
  const verb = side === "positive" ? "praise" : "blame";
  const note = aspects.length ? `The number of reviews that ${verb} each aspect` : `These reviews ${verb} no aspect.`;
  return renderCard(`${verb}d`, `Most ${verb}d`, note, html`<ul class="aspect-list">${aspects.map(renderAspect)}</ul>`);
}

function renderLowestGroups({ summary, lowestGroups }) {
  if (!lowestGroups || lowestGroups.count < 2) return nothing;
  const { count, items } = lowestGroups;
  const renderGroup = (group) =>
    html`<li>
      <button class="bar-row" @click=${() => drillDown({ group: group.name })}>
        <bdi class="name">${formatGroupName(group.name)}</bdi>${renderShareBar(group)}
        <span class="value">${formatPercent(group.share)}</span>
        <span class="count">${formatNumber(group.count)}</span>
      </button>
    </li>`;
  const showAll = () => {
    drillDown({}, "groups");
    updateTable("groups", { sort: "interval", descending: false });
  };
  const content = html`<ul class="bars wide-names">${items.map(renderGroup)}</ul>
    <button class="link" @click=${showAll}>All ${formatCount(count, "group")}</button>`;
  const note = `${formatShareName(summary)} and number of reviews. Lowest first, allowing for each group's size`;
  return renderCard("lowest-groups", `By ${summary.by}`, note, content);
}

function renderFindings({ findings }) {
  if (!findings.length) return nothing;
  const isBad = ({ sentiment, rate, baseline_rate }) => (sentiment === "negative") === rate > baseline_rate;
  const listScope = (scope) => findings.filter((finding) => finding.scope === scope);
  const periodCount = Math.min(
    listScope("period").length,
    Math.max(FINDING_COUNT - listScope("group").length, FINDING_COUNT / 2),
  );
  const shown = [
    ...listScope("group").slice(0, FINDING_COUNT - periodCount),
    ...listScope("period").slice(0, periodCount),
  ];
  const renderFinding = (finding) => {
    const { scope, name, aspect, sentiment, description, rate, baseline_rate } = finding;
    const showReviews = () => drillDown({ [scope]: name, aspect, aspect_sentiment: sentiment });
    return html`<li>
      <button class="finding ${isBad(finding) ? "negative" : "positive"}" @click=${showReviews}>
        <span><strong><bdi>${formatGroupName(name)}</bdi></strong>: ${description}</span>
        <span class="muted">
          ${formatPercent(rate)} of its reviews, against ${formatPercent(baseline_rate)}
          ${scope === "group" ? "elsewhere" : "before"}
        </span>
      </button>
    </li>`;
  };
  const content = html`<ul class="findings">${shown.map(renderFinding)}</ul>`;
  return renderCard("findings", "What stands out", "Differences too large to be chance", content);
}
