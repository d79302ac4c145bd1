//! Labelled texts in memory, for training and evaluation.

use reelsense_core::targets::{Target, TargetColumn};
use reelsense_table::Source;

use super::columns::Columns;
use super::options::{LabelOptions, TargetSpec};
use super::ratings::RatingScale;
use super::skipped::{NO_LABEL, NO_TARGET, NO_TEXT, Skipped, ZERO_WEIGHT};
use super::targets::TargetBuilder;
use crate::data::error::DataError;
use crate::data::inferred::InferredColumns;
use crate::data::labels::table::{LabelMapper, unify_labels};
use crate::data::options::ReadOptions;
use crate::data::reader::Reader;

const IN_MEMORY_NAME: &str = "the data";

/// Texts with their labels or targets. Each list has one entry for each row.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Dataset {
    /// The source's name in messages.
    pub name: String,
    /// The texts.
    pub texts: Vec<String>,
    /// The labels, with one spelling for each class. Empty if the label column is multi-label, or if there are target
    /// columns and no named label column.
    pub labels: Vec<String>,
    /// One for each target column, or one for a multi-label label column.
    pub targets: Vec<TargetColumn>,
    /// Each row's number in the source.
    pub rows: Vec<u64>,
    /// Each row's group, if a group column was named.
    pub groups: Option<Vec<String>>,
    /// Each row's rating, all on one scale, if a rating column was named.
    pub ratings: Option<Vec<Option<f32>>>,
    /// The scale of the ratings, if the labels were derived from them.
    pub rating_scale: Option<RatingScale>,
    /// Each row's weight, if a weight column was named.
    pub weights: Option<Vec<f32>>,
    /// The rows of the source that were skipped.
    pub skipped: Skipped,
    /// The columns that were chosen without being named.
    pub inferred_columns: InferredColumns,
}

impl Dataset {
    /// Creates a dataset from texts and labels in memory.
    ///
    /// # Panics
    /// If `texts` and `labels` differ in length.
    pub fn new(texts: Vec<String>, mut labels: Vec<String>) -> Self {
        assert_eq!(texts.len(), labels.len(), "each text needs one label");
        unify_labels(&mut labels);
        let rows = (1..=texts.len() as u64).collect();
        Self { name: IN_MEMORY_NAME.to_owned(), texts, labels, rows, ..Self::default() }
    }

    /// Creates a dataset from texts and target columns in memory. Each column has a name for messages, a spec and
    /// one cell for each text, written as in a file. Rows with no text or no target are skipped; `rows` has the
    /// numbers, from 1, of the others.
    pub fn from_targets(
        texts: Vec<String>,
        columns: &[(&str, TargetSpec, &[impl AsRef<str>])],
    ) -> Result<Self, DataError> {
        let name = IN_MEMORY_NAME;
        let rows: Vec<u64> = (1..=texts.len() as u64).collect();
        let mut targets = Vec::new();
        for (column_name, spec, cells) in columns {
            if cells.len() != texts.len() {
                let cause =
                    format!("column {column_name:?} has length {}, expected {}", cells.len(), texts.len());
                return Err(DataError::file(name, cause));
            }
            let mut builder = TargetBuilder::new((*column_name).to_owned(), spec.clone());
            for ((cell, text), &row) in cells.iter().zip(&texts).zip(&rows) {
                builder.push_cell(
                    if text.trim().is_empty() { "" } else { cell.as_ref() },
                    text,
                    name,
                    row,
                )?;
            }
            targets.push(builder.finish(name, &mut LabelMapper::new(&[]))?);
        }
        let mut data = Self { name: name.to_owned(), texts, targets, rows, ..Self::default() };
        data.skip_rows(|data, index| data.texts[index].trim().is_empty().then_some(NO_TEXT));
        data.skip_rows_without_target(NO_TARGET);
        data.check_not_empty("target")?;
        Ok(data)
    }

    /// [`Dataset::read_with`] with the default [`LabelOptions`].
    pub fn read(source: impl Into<Source>, options: &ReadOptions) -> Result<Self, DataError> {
        Self::read_with(source, options, &LabelOptions::default())
    }

    /// Reads every row that has a text and a label or, if only target columns are named, a text and any target.
    /// Returns an error if there is no such row.
    pub fn read_with(
        source: impl Into<Source>,
        options: &ReadOptions,
        label_options: &LabelOptions,
    ) -> Result<Self, DataError> {
        let mut reader = Reader::open(source, options)?;
        let Columns { texts, rows, labels, targets, groups, ratings, rating_scale, weights, skipped } =
            Columns::read(&mut reader, options, label_options)?;
        let name = reader.name().to_owned();
        let mut inferred_columns = reader.inferred_columns();
        inferred_columns.label_column.take_if(|_| labels.is_none() && !options.target_columns.is_empty());
        let mut mapper = LabelMapper::new(&label_options.label_map);
        let targets = targets
            .into_iter()
            .map(|builder| builder.finish(&name, &mut mapper))
            .collect::<Result<_, _>>()?;
        let mut data = Self {
            name,
            texts,
            labels: Vec::new(),
            targets,
            rows,
            groups,
            ratings,
            rating_scale,
            weights,
            skipped,
            inferred_columns,
        };
        if let Some(builder) = labels {
            let labels = builder.finish(&data.name, &mut mapper, reader.table.minus_one_is_unlabelled)?;
            data.skip_rows(|_, index| labels[index].as_ref().err().copied());
            data.labels = labels.into_iter().flatten().collect();
            unify_labels(&mut data.labels);
            data.check_not_empty("label")?;
        } else {
            let (reason, noun) =
                if options.target_columns.is_empty() { (NO_LABEL, "label") } else { (NO_TARGET, "target") };
            data.skip_rows_without_target(reason);
            data.check_not_empty(noun)?;
        }
        if !label_options.is_secondary_file {
            mapper.check_all_used(&data.name)?;
        }
        Ok(data)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// Copies the rows at `indices`, in that order.
    pub fn select(&self, indices: &[usize]) -> Self {
        fn gather<T: Clone>(values: &[T], indices: &[usize]) -> Vec<T> {
            indices.iter().map(|&index| values[index].clone()).collect()
        }
        let gather_targets = |column: &TargetColumn| TargetColumn {
            labels: column.labels.clone(),
            targets: gather(&column.targets, indices),
        };
        Self {
            name: self.name.clone(),
            texts: gather(&self.texts, indices),
            labels: if self.labels.is_empty() { Vec::new() } else { gather(&self.labels, indices) },
            targets: self.targets.iter().map(gather_targets).collect(),
            rows: gather(&self.rows, indices),
            groups: self.groups.as_ref().map(|groups| gather(groups, indices)),
            ratings: self.ratings.as_ref().map(|ratings| gather(ratings, indices)),
            rating_scale: self.rating_scale,
            weights: self.weights.as_ref().map(|weights| gather(weights, indices)),
            skipped: Skipped::default(),
            inferred_columns: self.inferred_columns.clone(),
        }
    }

    /// Removes the rows of weight 0 and counts them in `skipped`. The dataset may become empty.
    pub fn drop_zero_weight_rows(&mut self) {
        self.skip_rows(|data, index| (data.weights.as_ref()?[index] == 0.0).then_some(ZERO_WEIGHT));
    }

    fn skip_rows_without_target(&mut self, reason: &'static str) {
        self.skip_rows(|data, index| {
            data.targets.iter().all(|column| column.targets[index] == Target::Missing).then_some(reason)
        });
    }

    /// Removes each row for whose index `get_reason` returns a reason.
    fn skip_rows(&mut self, get_reason: impl Fn(&Self, usize) -> Option<&'static str>) {
        fn retain_rows<T>(values: &mut Vec<T>, mask: &[bool]) {
            let mut mask = mask.iter();
            values.retain(|_| mask.next() == Some(&true));
        }
        let mut mask = vec![true; self.len()];
        for (index, is_retained) in mask.iter_mut().enumerate() {
            if let Some(reason) = get_reason(self, index) {
                self.skipped.add_row(reason);
                *is_retained = false;
            }
        }
        retain_rows(&mut self.texts, &mask);
        retain_rows(&mut self.labels, &mask);
        retain_rows(&mut self.rows, &mask);
        self.targets.iter_mut().for_each(|column| retain_rows(&mut column.targets, &mask));
        self.groups.iter_mut().for_each(|groups| retain_rows(groups, &mask));
        self.ratings.iter_mut().for_each(|ratings| retain_rows(ratings, &mask));
        self.weights.iter_mut().for_each(|weights| retain_rows(weights, &mask));
    }

    fn check_not_empty(&self, required: &str) -> Result<(), DataError> {
        if !self.is_empty() {
            return Ok(());
        }
        let skipped = if self.skipped.is_empty() { String::new() } else { format!(" ({})", self.skipped) };
        Err(DataError::file(&self.name, format!("there are no rows with a text and a {required}{skipped}")))
    }
}
