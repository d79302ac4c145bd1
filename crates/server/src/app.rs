//! The state shared by all requests, and the dispatch of their jobs.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use axum::body::Body;
use rayon::ThreadPool;
use reelsense::{Model, Prediction};
use tokio::sync::{Semaphore, oneshot};

use crate::access::AccessControl;
use crate::buffer::Buffer;
use crate::cancellation::CancellationToken;
use crate::capacity::{Capacity, MAX_INLINE_BYTES};
use crate::error::{ApiError, Result};
use crate::metrics::Metrics;
use crate::sessions::Sessions;
use crate::settings::Limits;

pub(crate) struct App {
    pub model: Model,
    pub limits: Limits,
    pub access_control: AccessControl,
    pub metrics: Metrics,
    pub capacity: Capacity,
    pub sessions: Sessions,
    pool: ThreadPool,
    /// Bounds the jobs in progress. The pool alone does not, because a waiting thread steals other jobs.
    worker_permits: Arc<Semaphore>,
}

/// Where a job runs. A file always goes to the pool, because a small body may decompress to any size.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dispatch {
    BySize,
    AlwaysPool,
}

/// Returns an error if the selected head of `model` gives spans, and so no scores for a whole text.
pub(crate) fn require_text_scores(model: &Model) -> Result<()> {
    let head = model.head();
    if !head.task.is_per_token() {
        return Ok(());
    }
    Err(ApiError::Invalid(format!("head {:?} tags tokens: use /aspects or /file/score", head.name)))
}

impl App {
    pub fn new(model: Model, limits: Limits, access_control: AccessControl, pool: ThreadPool) -> Self {
        let worker_permits = Arc::new(Semaphore::new(pool.current_num_threads() + 1));
        Self {
            model,
            limits,
            access_control,
            metrics: Metrics::new(),
            capacity: Capacity::new(limits),
            sessions: Sessions::new(limits),
            pool,
            worker_permits,
        }
    }

    /// The model with the heads that a request names, or else with the server's selection.
    pub fn select_heads(&self, names: &[String]) -> Result<Cow<'_, Model>> {
        Ok(if names.is_empty() {
            Cow::Borrowed(&self.model)
        } else {
            Cow::Owned(self.model.with_heads(names)?)
        })
    }

    pub fn count_predictions(&self, predictions: &[Prediction]) {
        let declined_count = predictions.iter().filter(|prediction| prediction.reason.is_some()).count();
        self.metrics.count_texts(predictions.len() as u64, declined_count as u64);
    }

    /// Reads a body of at most `limit` bytes and passes it to `work`, which returns the response body. Large
    /// jobs run on the pool, so that the connection threads stay responsive.
    pub async fn handle_request(
        self: Arc<Self>,
        body: Body,
        limit: usize,
        dispatch: Dispatch,
        work: impl FnOnce(&Self, Buffer, &CancellationToken) -> Result<Buffer> + Send + 'static,
    ) -> Result<Body> {
        let (bytes, mut permit) = self.capacity.read_body(body, limit).await?;
        let is_small = dispatch == Dispatch::BySize && bytes.len() <= MAX_INLINE_BYTES;
        let token = CancellationToken::default();
        let _cancel_on_drop = token.cancel_on_drop();
        let job = move |app: &Self| {
            app.capacity.reserve_working_memory(&mut permit, bytes.len())?;
            let response = catch_unwind(AssertUnwindSafe(|| {
                token.unwind_if_cancelled();
                work(app, bytes, &token)
            }));
            app.capacity.create_response_body(response.map_err(|_| ApiError::Internal)??, permit)
        };
        if is_small {
            return job(&self);
        }
        let worker_permit = self.worker_permits.clone().acquire_owned().await;
        let (sender, receiver) = oneshot::channel();
        let app = self.clone();
        self.pool.spawn_fifo(move || {
            // Sending fails if the client has disconnected.
            drop(sender.send(job(&app)));
            drop(worker_permit);
        });
        receiver.await.map_err(|_| ApiError::Internal)?
    }
}
