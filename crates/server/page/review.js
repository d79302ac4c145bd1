// One review: its sentiment, stars, aspects and deciding words.

import { html, nothing } from "./lit-html.js";
import { postJson } from "./api.js";
import { capitalize, formatPercent, getColorClass } from "./format.js";
import { convertSpans, renderMarkedText } from "./marks.js";
import { createQuery, updateState } from "./state.js";
import { renderQuery, renderStars } from "./widgets.js";

const DEBOUNCE_MS = 250;
const MAX_LISTED_WORD_COUNT = 5;
/** Contributions are log-odds, and one scale serves every text. Smaller ones are not marked. */
const MIN_CONTRIBUTION = 0.1;
/** From this contribution, a mark has its full color. */
const SATURATING_CONTRIBUTION = 3;
const LEGEND_CONTRIBUTIONS = [0.3, 1, 2, SATURATING_CONTRIBUTION];

export const fetchReview = async (text, signal) => (await postJson("review", { inputs: text }, signal)).json();

const getTypedReview = createQuery(fetchReview);
/** `text` follows the box, and `submittedText` follows it after a pause. */
const form = { text: "", submittedText: "", message: "" };
let debounceTimer;

function handleInput({ target }) {
  clearTimeout(debounceTimer);
  updateState({ text: target.value, message: "" }, form);
  debounceTimer = setTimeout(() => updateState({ submittedText: form.text }, form), DEBOUNCE_MS);
}

function handleSubmit(event) {
  event.preventDefault();
  const message = form.text.trim() ? "" : "Type or paste a review first.";
  updateState({ submittedText: form.text, message }, form);
  if (message) document.getElementById("review").focus();
  else if (getTypedReview(form.text).error) getTypedReview(form.text).retry();
}

export function renderReviewPanel() {
  const query = form.text.trim() && form.submittedText.trim() ? getTypedReview(form.submittedText) : null;
  const isLoading = query?.isLoading || form.text !== form.submittedText;
  return html`<section class="card review-panel" aria-labelledby="review-title">
    <form @submit=${handleSubmit}>
      <h2 id="review-title">One review</h2>
      <p class="muted">See its sentiment, stars and aspects, and the words that decided.</p>
      <textarea
        id="review"
        rows="4"
        dir="auto"
        aria-label="Review text"
        placeholder="Type or paste a review"
        .value=${form.text}
        @input=${handleInput}
      ></textarea>
      <div class="actions">
        <button class="button">Analyze</button>
        <p id="review-error" class="error-text" role="alert">${form.message}</p>
      </div>
    </form>
    <div id="review-result">${query ? renderQuery({ ...query, isLoading }, renderReviewResult) : nothing}</div>
  </section>`;
}

export function renderReviewResult({ review, explanation }) {
  const { prediction, confidence, reason, scores } = explanation;
  const label = review.sentiment ?? prediction;
  if (label === null) {
    const title = reason === "no opinion" ? "No opinion" : "No prediction";
    return html`<p class="verdict" role="status">
      <strong class="prediction">${title}</strong><span class="muted">${capitalize(reason ?? "")}</span>
    </p>`;
  }
  const verb = label === prediction ? "" : `${review.sentiment === "mixed" ? "Leans" : "Predicted"} ${prediction}, `;
  const detail = prediction === null ? capitalize(reason) : `${verb}${formatPercent(confidence)} confidence`;
  return html`<div class="review-result">
    <p class="verdict" role="status">
      <strong class="prediction ${getColorClass(label, Object.keys(scores))}">${capitalize(label)}</strong>
      <span class="muted confidence">${detail}</span>
      ${review.predicted_stars === null ? nothing : renderStars(review.predicted_stars)}
    </p>
    ${renderExplanation(review, explanation)}
  </div>`;
}

function renderExplanation({ text, aspects }, { toward, scores, words }) {
  // With two labels, a word against one supports the other, and keeps its color when the prediction flips.
  const labels = Object.keys(scores);
  const otherLabel = labels.length === 2 ? labels.find((label) => label !== toward) : null;
  const sides = [
    { sign: 1, heading: `For ${toward}`, className: `word ${getColorClass(toward, labels)}` },
    {
      sign: -1,
      heading: otherLabel ? `For ${otherLabel}` : `Against ${toward}`,
      className: `word against ${getColorClass(otherLabel ?? "neutral", labels)}`,
    },
  ];
  const markedWords = words.filter((word) => Math.abs(word.contribution) >= MIN_CONTRIBUTION);
  const marks = convertSpans(text, markedWords).map((word) => {
    const { heading, className } = sides[word.contribution > 0 ? 0 : 1];
    const title = `${heading}: ${Math.abs(word.contribution).toFixed(2)}`;
    return { ...word, className, title, style: formatStrength(word.contribution) };
  });
  const renderSide = ({ sign, heading, className }) => {
    const ranked = markedWords.filter((word) => sign * word.contribution > 0);
    ranked.sort((a, b) => sign * (b.contribution - a.contribution));
    const renderWord = (word) =>
      html`<span class="tag ${className}" .style=${formatStrength(word.contribution)}>
        <bdi>${word.text}</bdi> <small>${Math.abs(word.contribution).toFixed(1)}</small>
      </span>`;
    return renderDefinition(heading, ranked.slice(0, MAX_LISTED_WORD_COUNT).map(renderWord));
  };
  const uniqueAspects = new Map(aspects.map((aspect) => [`${aspect.name} ${aspect.label}`, aspect]));
  const renderAspect = ({ name, label }) =>
    html`<span class="badge aspect ${label}"><bdi>${name}</bdi> <small>${label}</small></span>`;
  const renderSwatch = (value) => html`<span class="word" .style=${formatStrength(value)}>${value}</span>`;
  return html`<p class="marked" dir="auto">${renderMarkedText(text, marks)}</p>
    <dl class="definitions">
      ${renderDefinition("Aspects", [...uniqueAspects.values()].map(renderAspect))}${sides.map(renderSide)}
    </dl>
    <p class="scale neutral">
      Weight of a word, on one scale for all reviews <span>${LEGEND_CONTRIBUTIONS.map(renderSwatch)}</span>
    </p>`;
}

const formatStrength = (contribution) => `--strength: ${Math.min(Math.abs(contribution) / SATURATING_CONTRIBUTION, 1)}`;

const renderDefinition = (heading, items) => (items.length ? html`<dt>${heading}</dt><dd>${items}</dd>` : nothing);
