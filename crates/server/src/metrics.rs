//! Prometheus metrics. Labels come from the route table, never from a request.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::capacity::Capacity;
use crate::error::{ApiError, Result};

const BUCKET_SECONDS: [f64; 12] = [1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.1, 0.5, 2.5, 10.0];

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RouteLabels {
    route: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RequestLabels {
    route: String,
    status: u16,
}

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<RequestLabels, Counter>,
    durations: Family<RouteLabels, Histogram, fn() -> Histogram>,
    open_requests: Gauge,
    held_bytes: Gauge,
    open_sessions: Gauge,
    texts: Counter,
    declined: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("reelsense"),
            requests: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(BUCKET_SECONDS)),
            open_requests: Gauge::default(),
            held_bytes: Gauge::default(),
            open_sessions: Gauge::default(),
            texts: Counter::default(),
            declined: Counter::default(),
        };
        let Self { registry, requests, durations, open_requests, held_bytes, open_sessions, texts, declined } =
            &mut metrics;
        registry.register("requests", "Responses sent", requests.clone());
        registry.register("request_duration_seconds", "Time from headers to response", durations.clone());
        registry.register("open_requests", "Requests being read, scored or answered", open_requests.clone());
        registry.register(
            "held_bytes",
            "Memory held by large requests, responses and sessions",
            held_bytes.clone(),
        );
        registry.register("open_sessions", "Files that pages are exploring", open_sessions.clone());
        registry.register("texts", "Texts given to the model", texts.clone());
        registry.register("declined_texts", "Texts that got no prediction", declined.clone());
        metrics
    }

    pub fn count_request(&self, route: &str, status: StatusCode, duration: Duration) {
        self.requests
            .get_or_create(&RequestLabels { route: route.to_owned(), status: status.as_u16() })
            .inc();
        self.durations
            .get_or_create(&RouteLabels { route: route.to_owned() })
            .observe(duration.as_secs_f64());
    }

    pub fn count_texts(&self, texts: u64, declined: u64) {
        self.texts.inc_by(texts);
        self.declined.inc_by(declined);
    }

    /// Returns all metrics in the OpenMetrics text format.
    pub fn render(&self, capacity: &Capacity, session_count: usize) -> Result<String> {
        self.open_sessions.set(session_count as i64);
        self.open_requests.set(capacity.open_requests() as i64);
        self.held_bytes.set(capacity.held_bytes() as i64);
        let mut exposition = String::new();
        text::encode(&mut exposition, &self.registry).map_err(|_| ApiError::Internal)?;
        Ok(exposition)
    }
}
