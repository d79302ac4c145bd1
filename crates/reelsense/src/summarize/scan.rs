//! The single pass over the input: reads rows, analyzes them in parallel, and stores the results in order.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::analyzer::{Analyzer, TextAnalysis};
use super::containers::convert_spool_error;
use super::input::{Input, TextBatch};
use super::metadata::{Metadata, MetadataReader};
use super::options::SummaryOptions;
use super::store::ReviewStore;
use crate::error::{Error, Result};

/// A chunk ends at either limit. Three chunks are in memory at a time.
const MAX_CHUNK_BATCH_COUNT: usize = 32;
const MAX_CHUNK_BYTES: usize = 4 << 20;
/// Texts in one parallel task.
const TASK_TEXT_COUNT: usize = 32;

/// Called from any thread with the number of texts analyzed so far. `Break` ends the job with [`Error::Stopped`].
pub type ProgressHook<'a> = &'a (dyn Fn(u64) -> ControlFlow<()> + Sync);

type Chunk<'a> = Vec<TextBatch<'a>>;

pub(super) fn scan_input(
    mut input: Input,
    options: &SummaryOptions,
    analyzer: &dyn Analyzer,
    report_progress: ProgressHook,
) -> Result<(ReviewStore, Metadata)> {
    let mut metadata = MetadataReader::new(&input, options)?;
    let mut store = ReviewStore::default();
    let analyzed_count = AtomicU64::new(0);
    let analyze_task = |rows: &[(&TextBatch, usize)]| {
        let texts: Vec<_> = rows.iter().map(|(batch, row)| batch.get_text(*row)).collect();
        let analyses = analyzer.analyze_texts(&texts.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        assert_eq!(analyses.len(), rows.len(), "`analyze_texts` must return one result for each text");
        let text_count = rows.len() as u64;
        match report_progress(analyzed_count.fetch_add(text_count, Ordering::Relaxed) + text_count) {
            ControlFlow::Continue(()) => Ok(analyses),
            ControlFlow::Break(()) => Err(Error::Stopped),
        }
    };

    let mut is_exhausted = false;
    let mut chunk = read_chunk(&mut input, &mut metadata, &mut is_exhausted)?;
    let mut analyzed_chunk = Chunk::new();
    let mut analyses: Vec<Vec<TextAnalysis>> = Vec::new();
    while !chunk.is_empty() || !analyzed_chunk.is_empty() {
        // The sequential work on the neighboring chunks overlaps the analysis of this one.
        let store_and_read = || {
            for ((batch, row), analysis) in
                list_rows(&analyzed_chunk).into_iter().zip(analyses.drain(..).flatten())
            {
                let stored = store.push_review(batch.cells.rows()[row], &batch.get_text(row), analysis);
                stored.map_err(convert_spool_error)?;
            }
            read_chunk(&mut input, &mut metadata, &mut is_exhausted)
        };
        let analyze_chunk = || -> Result<Vec<_>> {
            list_rows(&chunk).par_chunks(TASK_TEXT_COUNT).with_max_len(1).map(analyze_task).collect()
        };
        let (next_chunk, new_analyses) = rayon::join(store_and_read, analyze_chunk);
        analyses = new_analyses?;
        analyzed_chunk = std::mem::replace(&mut chunk, next_chunk?);
    }
    store.select_opinions();
    Ok((store, metadata.finish()?))
}

/// Reads only the metadata of `input`, and returns it with the number of rows.
pub(super) fn scan_metadata(mut input: Input, options: &SummaryOptions) -> Result<(Metadata, usize)> {
    let mut metadata = MetadataReader::new(&input, options)?;
    let mut row_count = 0;
    let mut is_exhausted = false;
    while !is_exhausted {
        row_count += list_rows(&read_chunk(&mut input, &mut metadata, &mut is_exhausted)?).len();
    }
    Ok((metadata.finish()?, row_count))
}

fn list_rows<'a, 'b>(chunk: &'a Chunk<'b>) -> Vec<(&'a TextBatch<'b>, usize)> {
    chunk.iter().flat_map(|batch| (0..batch.cells.len()).map(move |row| (batch, row))).collect()
}

/// Parses the metadata as it reads, so that an invalid cell is reported before its chunk is analyzed.
fn read_chunk<'a>(
    input: &mut Input<'a>,
    metadata: &mut MetadataReader,
    is_exhausted: &mut bool,
) -> Result<Chunk<'a>> {
    let mut chunk = Chunk::new();
    let mut byte_count = 0;
    while !*is_exhausted && chunk.len() < MAX_CHUNK_BATCH_COUNT && byte_count < MAX_CHUNK_BYTES {
        let Some(batch) = input.read_batch()? else {
            *is_exhausted = true;
            break;
        };
        for row in 0..batch.cells.len() {
            metadata.push_row(&batch.cells, row)?;
            byte_count += batch.cells.cells(row).map(|cell| cell.text.len()).sum::<usize>();
        }
        chunk.push(batch);
    }
    Ok(chunk)
}
