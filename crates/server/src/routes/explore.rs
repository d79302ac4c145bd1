//! Queries of a session's analysis: its overview, and pages of its reviews and groups.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use reelsense::summarize::{Finding, GroupKey, GroupQuery, Overview, ReviewFilter, ReviewKey, Scope};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::app::{App, Dispatch};
use crate::buffer::Buffer;
use crate::cancellation::CancellationToken;
use crate::error::{ApiError, JSON_CONTENT_TYPE, Result};
use crate::json;
use crate::sessions::{AnalyzedFile, Session};

const DEFAULT_PAGE_LENGTH: usize = 50;
const MAX_PAGE_LENGTH: usize = 100;
const FINDINGS_PER_SCOPE: usize = 12;

/// The body of every query. Each route reads the fields that apply to it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Query<Key = ()> {
    #[serde(default)]
    pub filter: ReviewFilter,
    sort: Option<Key>,
    #[serde(default)]
    descending: bool,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
    /// Only for groups: a part of the name.
    #[serde(default)]
    name: String,
    /// Only for groups.
    #[serde(default)]
    min_count: usize,
}

#[derive(Serialize)]
struct Page<Item> {
    /// The number of items in all pages.
    count: usize,
    items: Vec<Item>,
}

#[derive(Serialize)]
struct OverviewResponse<'a> {
    #[serde(flatten)]
    overview: &'a Overview,
    has_further_classes: bool,
    findings: Vec<DescribedFinding>,
}

#[derive(Serialize)]
struct DescribedFinding {
    description: String,
    #[serde(flatten)]
    finding: Finding,
}

impl<Key> Query<Key> {
    fn serialize_page<Item: Serialize>(
        &self,
        indices: Vec<usize>,
        build_item: impl Fn(usize) -> reelsense::Result<Item>,
    ) -> Result<Buffer> {
        let limit = self.limit.unwrap_or(DEFAULT_PAGE_LENGTH);
        if limit > MAX_PAGE_LENGTH {
            return Err(ApiError::Invalid(format!("limit is {limit}, expected at most {MAX_PAGE_LENGTH}")));
        }
        let items = indices.iter().skip(self.offset).take(limit).map(|&index| build_item(index));
        json::serialize(&Page { count: indices.len(), items: items.collect::<reelsense::Result<_>>()? })
    }
}

/// Parses `body` and passes it to `work` on the worker pool, with the session `id` and its result.
pub(super) async fn handle_query<Key: DeserializeOwned>(
    app: Arc<App>,
    id: &str,
    body: Body,
    work: impl FnOnce(&App, &Session, &AnalyzedFile, Query<Key>, &CancellationToken) -> Result<Buffer>
    + Send
    + 'static,
) -> Result<Body> {
    let session = app.sessions.renew_session(id)?;
    let limit = app.limits.body_bytes;
    app.handle_request(body, limit, Dispatch::AlwaysPool, move |app, bytes, token| {
        work(app, &session, &*session.get_result()?, json::parse(bytes.as_ref())?, token)
    })
    .await
}

/// `POST /sessions/{id}/overview`
pub(super) async fn handle_overview(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    body: Body,
) -> Result<impl IntoResponse> {
    let response = handle_query(app, &id, body, |_, _, result, query: Query, _| {
        let overview = result.select_reviews(&query.filter)?.build_overview()?;
        let list_findings = |scope| match find_only_name(&query.filter, scope) {
            // A selection of one group or period has no other to compare it with, but the whole file has.
            Some(name) => (result.analysis.iter_findings())
                .filter(|finding| finding.scope == scope && finding.name == name)
                .take(FINDINGS_PER_SCOPE)
                .collect(),
            None => Vec::from_iter(
                overview.summary.list_top_findings(scope, FINDINGS_PER_SCOPE).into_iter().cloned(),
            ),
        };
        let findings = [Scope::Group, Scope::Period].into_iter().flat_map(list_findings);
        json::serialize(&OverviewResponse {
            overview: &overview,
            has_further_classes: overview.summary.has_further_classes(),
            findings: findings
                .map(|finding| DescribedFinding { description: finding.describe(), finding })
                .collect(),
        })
    });
    Ok((JSON_CONTENT_TYPE, response.await?))
}

/// The group or period that `filter` selects, if that is its only condition.
fn find_only_name(filter: &ReviewFilter, scope: Scope) -> Option<String> {
    let mut remainder = filter.clone();
    let name = match scope {
        Scope::Group => remainder.group.take(),
        Scope::Period => remainder.period.take(),
    };
    name.filter(|_| remainder == ReviewFilter::default())
}

/// `POST /sessions/{id}/reviews`
pub(super) async fn handle_reviews(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    body: Body,
) -> Result<impl IntoResponse> {
    let response = handle_query(app, &id, body, |_, _, result, query: Query<ReviewKey>, _| {
        let selection = result.select_reviews(&query.filter)?;
        let indices = selection.sort_reviews(query.sort.unwrap_or_default(), query.descending);
        query.serialize_page(indices, |index| selection.read_review(index))
    });
    Ok((JSON_CONTENT_TYPE, response.await?))
}

/// `POST /sessions/{id}/groups`
pub(super) async fn handle_groups(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    body: Body,
) -> Result<impl IntoResponse> {
    let response = handle_query(app, &id, body, |_, _, result, query: Query<GroupKey>, _| {
        let selection = result.select_reviews(&query.filter)?;
        let indices = selection.sort_groups(&GroupQuery {
            search: &query.name,
            min_count: query.min_count,
            key: query.sort.unwrap_or_default(),
            descending: query.descending,
        });
        query.serialize_page(indices, |index| selection.build_group(index))
    });
    Ok((JSON_CONTENT_TYPE, response.await?))
}
