//! Uploaded files and their results, held in memory while a page explores them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reelsense::summarize::{Analysis, ReviewFilter};
use serde::Serialize;
use tokio::time::{Instant, sleep_until};

use crate::buffer::Buffer;
use crate::capacity::MemoryPermit;
use crate::error::{ApiError, Result};
use crate::settings::Limits;
use crate::upload::Upload;

/// Each session with the time at which it expires.
type SessionMap = HashMap<String, (Arc<Session>, Instant)>;

pub(crate) struct Sessions {
    entries: Arc<Mutex<SessionMap>>,
    max_count: usize,
    timeout: Duration,
}

pub(crate) struct Session {
    pub file: Arc<Buffer>,
    _memory: MemoryPermit,
    state: Mutex<SessionState>,
}

#[derive(Default)]
struct SessionState {
    /// Counts the analyses that have started. Only the latest may store its progress and its result.
    revision: u64,
    progress: Progress,
    result: Option<Arc<AnalyzedFile>>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Progress {
    pub read_rows: usize,
    pub scored_rows: usize,
    /// Known once the file has been read.
    pub total_rows: Option<usize>,
}

pub(crate) struct AnalyzedFile {
    pub upload: Upload,
    pub analysis: Arc<Analysis>,
    /// Shared with any later result that reuses the scores.
    pub memory: Arc<MemoryPermit>,
    /// The latest selection, so that paging and sorting do not search the texts again.
    cached_selection: Mutex<Option<(ReviewFilter, Arc<Analysis>)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sessions {
    pub fn new(limits: Limits) -> Self {
        Self { entries: Arc::default(), max_count: limits.open_sessions, timeout: limits.session_timeout }
    }

    pub fn len(&self) -> usize {
        lock(&self.entries).len()
    }

    /// Stores `file` and returns its id, which is random because it is the only credential for the texts.
    pub fn create_session(&self, file: Buffer, memory: MemoryPermit) -> Result<String> {
        let mut random_bytes = [0; 16];
        getrandom::fill(&mut random_bytes).map_err(|_| ApiError::Internal)?;
        let id = format!("{:032x}", u128::from_le_bytes(random_bytes));
        let mut entries = lock(&self.entries);
        if entries.len() >= self.max_count {
            return Err(ApiError::Overloaded("open sessions"));
        }
        let session = Arc::new(Session { file: Arc::new(file), _memory: memory, state: Mutex::default() });
        entries.insert(id.clone(), (session, Instant::now() + self.timeout));
        tokio::spawn(delete_when_expired(self.entries.clone(), id.clone(), self.timeout));
        Ok(id)
    }

    /// Returns the session and postpones its expiry.
    pub fn renew_session(&self, id: &str) -> Result<Arc<Session>> {
        let mut entries = lock(&self.entries);
        let (session, deadline) = entries.get_mut(id).ok_or(ApiError::UnknownSession)?;
        *deadline = Instant::now() + self.timeout;
        Ok(session.clone())
    }

    pub fn delete_session(&self, id: &str) -> Result<()> {
        let entry = lock(&self.entries).remove(id);
        entry.map(drop).ok_or(ApiError::UnknownSession)
    }
}

async fn delete_when_expired(entries: Arc<Mutex<SessionMap>>, id: String, timeout: Duration) {
    let get_future_deadline = || {
        let now = Instant::now();
        let mut entries = lock(&entries);
        let (session, deadline) = entries.get_mut(&id)?;
        // A request in progress holds another reference, and may take longer than `timeout`.
        if Arc::strong_count(session) > 1 {
            *deadline = now + timeout;
        }
        (*deadline > now).then_some(*deadline)
    };
    while let Some(deadline) = get_future_deadline() {
        sleep_until(deadline).await;
    }
    lock(&entries).remove(&id);
}

impl Session {
    /// Supersedes any analysis in progress, and returns the revision of the new one.
    pub fn start_revision(&self) -> u64 {
        let mut state = lock(&self.state);
        state.revision += 1;
        state.progress = Progress::default();
        state.revision
    }

    pub fn get_progress(&self) -> Progress {
        lock(&self.state).progress
    }

    pub fn update_progress(&self, revision: u64, update: impl FnOnce(&mut Progress)) {
        let mut state = lock(&self.state);
        if state.revision == revision {
            update(&mut state.progress);
        }
    }

    pub fn get_result(&self) -> Result<Arc<AnalyzedFile>> {
        let result = lock(&self.state).result.clone();
        result.ok_or_else(|| {
            ApiError::Invalid("the session has no analysis: POST to its /analysis first".into())
        })
    }

    /// Replaces the result, unless a later revision has started.
    pub fn set_result(&self, revision: u64, result: Option<AnalyzedFile>) -> Result<()> {
        let mut state = lock(&self.state);
        if state.revision != revision {
            return Err(ApiError::Invalid("a later analysis of this session has replaced this one".into()));
        }
        state.result = result.map(Arc::new);
        Ok(())
    }
}

impl AnalyzedFile {
    pub fn new(upload: Upload, analysis: Analysis, memory: Arc<MemoryPermit>) -> Self {
        Self { upload, analysis: Arc::new(analysis), memory, cached_selection: Mutex::default() }
    }

    /// The analysis of the reviews that match `filter`.
    pub fn select_reviews(&self, filter: &ReviewFilter) -> Result<Arc<Analysis>> {
        if *filter == ReviewFilter::default() {
            return Ok(self.analysis.clone());
        }
        // The lock is not held while filtering: a thread that waits in rayon may run another request of this session.
        let cached = lock(&self.cached_selection).clone();
        if let Some((_, selection)) = cached.filter(|(cached_filter, _)| cached_filter == filter) {
            return Ok(selection);
        }
        let selection = Arc::new(self.analysis.filter_reviews(filter)?);
        *lock(&self.cached_selection) = Some((filter.clone(), selection.clone()));
        Ok(selection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capacity::Capacity;

    #[tokio::test]
    async fn a_session_does_not_expire_during_a_request() {
        let limits = Limits { session_timeout: Duration::from_millis(10), ..Limits::default() };
        let sessions = Sessions::new(limits);
        let Ok(memory) = Capacity::new(limits).acquire_memory(0) else { panic!("acquire_memory failed") };
        let Ok(id) = sessions.create_session(Buffer::new(), memory) else { panic!("create_session failed") };
        let request_reference = sessions.renew_session(&id);
        tokio::time::sleep(5 * limits.session_timeout).await;
        assert_eq!(sessions.len(), 1);
        drop(request_reference);
        let deadline = Instant::now() + Duration::from_secs(60);
        while sessions.len() > 0 {
            assert!(Instant::now() < deadline, "the idle session did not expire");
            tokio::time::sleep(limits.session_timeout).await;
        }
    }
}
