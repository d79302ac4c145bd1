//! Writes each row with the result columns that scoring adds.

use std::sync::{Mutex, PoisonError};

use reelsense_core::{Prediction, Task};
use reelsense_table::{Destination, Format, Result, WriteSettings, extend_rows};

use super::reader::Reader;
use super::result_columns::{ResultEncoder, ResultHead, ScoreColumns};

/// Counts of what was written.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Counts {
    /// All rows.
    pub rows: u64,
    /// The rows that got each label.
    pub labels: Vec<u64>,
    /// The rows that got a reason instead of a prediction.
    pub declined: u64,
    /// The CSV cells that got an apostrophe, because a spreadsheet would evaluate them as formulas.
    pub escaped_cells: u64,
}

/// Settings for writing scored rows. The default is standard output, with formulas escaped.
pub struct Output<'a> {
    /// Where the rows are written.
    pub destination: Destination<'a>,
    /// By default a file's extension decides; otherwise it is a table on a terminal, and CSV elsewhere.
    pub format: Option<Format>,
    /// In CSV, put an apostrophe before text that a spreadsheet would evaluate as a formula.
    pub escape: bool,
    /// Start CSV with a byte-order mark, for Excel. Input that has one gives output with one regardless.
    pub bom: bool,
    /// The columns of scores to add.
    pub scores: ScoreColumns,
    /// Add the column `top_words`.
    pub explain: bool,
    /// Add the column `aspects`. Only [`Model::score_rows`](crate::Model::score_rows) does so.
    pub aspects: bool,
}

impl Default for Output<'_> {
    fn default() -> Self {
        Self {
            destination: Destination::Stdout,
            format: None,
            escape: true,
            bom: false,
            scores: ScoreColumns::default(),
            explain: false,
            aspects: false,
        }
    }
}

/// [`score_rows_with_heads`] for one single-label head with these `labels`.
pub fn score_rows(
    reader: Reader,
    output: Output<'_>,
    labels: &[String],
    score: impl Fn(&[&str]) -> Vec<Prediction> + Sync,
) -> Result<Counts> {
    score_rows_with_heads(
        reader,
        output,
        &[ResultHead { name: "label", task: Task::SingleLabel, labels }],
        score,
    )
}

/// Scores every row of `reader` and writes it with its result, in order and in bounded memory.
///
/// `score` gets a batch of texts and returns one result for each; `heads` describe a result and then its
/// `other_heads`. From the second batch on, it is called on the threads of the current rayon pool.
pub fn score_rows_with_heads(
    reader: Reader,
    output: Output<'_>,
    heads: &[ResultHead],
    score: impl Fn(&[&str]) -> Vec<Prediction> + Sync,
) -> Result<Counts> {
    let format = output.destination.resolve_format(output.format)?;
    let encoder = ResultEncoder::new(heads, format, output.scores, output.explain);
    let settings = WriteSettings {
        destination: output.destination,
        format,
        escapes_formulas: output.escape,
        has_bom: output.bom,
    };
    let counts = Mutex::new(Counts { labels: vec![0; heads[0].labels.len()], ..Counts::default() });
    let escaped_cells = extend_rows(reader.table, settings, &encoder.columns, |batch| {
        let texts = batch.texts();
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let results = score(&texts);
        counts.lock().unwrap_or_else(PoisonError::into_inner).add_results(&results);
        encoder.encode_batch(&texts, &results)
    })?;
    Ok(Counts { escaped_cells, ..counts.into_inner().unwrap_or_else(PoisonError::into_inner) })
}

impl Counts {
    fn add_results(&mut self, results: &[Prediction]) {
        self.rows += results.len() as u64;
        for result in results {
            self.declined += u64::from(result.reason.is_some());
            result
                .label
                .iter()
                .chain(result.label_set.iter().flatten())
                .for_each(|&label| self.labels[label] += 1);
        }
    }
}
