// The table of reviews.

import { html, nothing } from "./lit-html.js";
import { capitalize, formatGroupName, formatPercent } from "./format.js";
import { convertSpans, findExcerpt, findSearchSpans, renderMarkedText } from "./marks.js";
import { fetchReview, renderReviewResult } from "./review.js";
import { fetchFromSession } from "./session.js";
import { createQuery, state, updateState } from "./state.js";
import { PAGE_LENGTH, renderTable } from "./table.js";
import { renderBadge, renderNoMatch, renderQuery, renderStars } from "./widgets.js";

const getPage = createQuery(fetchFromSession("reviews"));
const getDetails = createQuery(fetchReview);

export function renderReviews() {
  const { filter, reviews } = state.view;
  const query = getPage({ filter, ...reviews, limit: PAGE_LENGTH }, state.file.overview);
  const renderPage = (page) =>
    page.count
      ? renderTable({ name: "reviews", noun: "review", columns: listColumns(page), page })
      : renderNoMatch();
  return html`<div class="card flush">${renderQuery(query, renderPage)}</div>`;
}

function listColumns(page) {
  const { summary } = state.file.overview;
  const createColumn = (heading, sort, renderCell, className = sort) => ({ heading, sort, className, renderCell });
  const renderGroup = ({ values }) => html`<bdi>${formatGroupName(values.join(" / "))}</bdi>`;
  return [
    createColumn("Row", "row", (review) => review.row, "row number"),
    createColumn("Review", undefined, (review) => renderText(review, page), "text"),
    createColumn(summary.sentiments.length ? "Sentiment" : "Prediction", "sentiment", renderLabels),
    summary.predicted_stars === null
      ? createColumn("Confidence", "confidence", (review) => formatPercent(review.confidence), "confidence number")
      : createColumn("Predicted stars", "stars", (review) => renderStars(review.predicted_stars), "predicted-stars"),
    summary.rating_scale && createColumn("Rating", "rating", renderRating, "rating number"),
    summary.by !== null && createColumn(capitalize(summary.by), "group", renderGroup),
    summary.period && { ...createColumn("Date", "date", (review) => review.date ?? "–"), isFirstDescending: true },
  ];
}

function renderLabels({ sentiment, classes, reason }) {
  const { summary, has_further_classes } = state.file.overview;
  const allLabels = summary.classes.map((share) => share.label);
  const labels = sentiment ? [sentiment, ...(has_further_classes ? classes : [])] : classes;
  if (!labels.length) return html`<span class="muted">${capitalize(reason ?? "no label")}</span>`;
  return [...new Set(labels)].map((label) => renderBadge(label, allLabels));
}

function renderRating({ rating, contradicts_rating }) {
  const text = rating === null ? "–" : Number(rating.toFixed(2));
  return html`${text}${contradicts_rating ? html`<small class="error-text">contradicted</small>` : nothing}`;
}

/** The expanded row is stored in `page`, so that another page starts with none. */
function renderText(review, page) {
  const isExpanded = page.expandedRow === review.row;
  const toggle = () => updateState({ expandedRow: isExpanded ? null : review.row }, page);
  const { aspect: selectedAspect, aspect_sentiment: selectedLabel, search = "" } = state.view.filter;
  const mentions = convertSpans(review.text, review.aspects).map((mention) => ({
    ...mention,
    className: `mention ${mention.label} ${mention.name === selectedAspect ? "selected" : ""}`,
    title: `${mention.name}: ${mention.label}`,
  }));
  const selected = mentions.filter((mention) => mention.name === selectedAspect);
  const matches = findSearchSpans(review.text, search).map((span) => ({ ...span, className: "match" }));
  const focusSpan = selected.find((mention) => mention.label === selectedLabel) ?? selected[0] ?? matches[0];
  const range = isExpanded ? undefined : findExcerpt(review.text, focusSpan);
  const overlapsMatch = (mention) => matches.some(({ start, end }) => start < mention.end && mention.start < end);
  const marks = [...selected, ...matches, ...mentions.filter((mention) => !overlapsMatch(mention))];
  return html`<p dir="auto">
      <span class="review-text">${renderMarkedText(review.text, marks, range)}</span>
      <button class="link" aria-expanded=${isExpanded} aria-label="Details of row ${review.row}" @click=${toggle}>
        Details
      </button>
    </p>
    ${isExpanded ? renderDetails(review) : nothing}`;
}

function renderDetails(review) {
  return html`<div class="details">${renderQuery(getDetails(review.text, review), renderReviewResult)}</div>`;
}
