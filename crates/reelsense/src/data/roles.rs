//! Infers the text and label columns from their names or, failing that, from the first rows.

use std::collections::HashSet;

use reelsense_table::{Batch, Cause, Cell, Column, Kind, NestedField, Setting, listed, quoted, values};

use super::labels;
use super::names::{self, NameRank};

/// The mean number of words from which a column holds sentences.
const MIN_SENTENCE_WORDS: f32 = 5.0;
const MAX_SAMPLE_VALUES: usize = 200;

/// The first rows of a table, as evidence of what each column holds.
pub(super) struct ColumnEvidence<'a> {
    pub sample: &'a Batch,
    /// The nested fields that the last columns of `sample` hold.
    pub nested_fields: &'a [NestedField],
    /// The file has no header, so its column names are generated.
    pub is_headerless: bool,
}

/// The index of the column with this name, in any case or spacing, or with this number from 1.
pub(super) fn find_column(columns: &[Column], name: &str) -> Result<usize, Cause> {
    let find_all = |predicate: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..columns.len()).filter(|&index| predicate(&columns[index].name)).collect()
    };
    let mut matches = find_all(&|candidate| candidate == name);
    if matches.is_empty() {
        matches = find_all(&|candidate| values::matches_name(candidate, name));
    }
    let problem = match (matches.as_slice(), name.parse::<usize>()) {
        ([index], _) => return Ok(*index),
        ([], Ok(number)) if (1..=columns.len()).contains(&number) => return Ok(number - 1),
        ([], _) => format!("there is no column {}", quoted(name)),
        _ => format!("several columns are named {}: give the number of one", quoted(name)),
    };
    Err(format!("{problem}; {}", describe_columns(columns)).into())
}

/// The list of column names, for a message.
pub(super) fn describe_columns(columns: &[Column]) -> String {
    format!("the columns are {}", listed(columns.iter().map(|column| &column.name)))
}

impl ColumnEvidence<'_> {
    /// Infers the text column. `reserved` are the columns that the user has named for other roles.
    pub fn infer_text(&self, reserved: &[usize]) -> Result<usize, Cause> {
        if self.sample.columns().len() == 1 {
            return Ok(0);
        }
        let all_columns = self.list_columns_except(&[]);
        let best = self.find_text_candidates(&all_columns);
        let is_text = |column: &&usize| {
            reserved.contains(column) && (best.len() == 1 || self.rank_text_name(**column).is_some())
        };
        let reserved_text = best.iter().find(is_text);
        let candidates = self.find_text_candidates(&self.list_columns_except(reserved));
        // A column such as `feedback` may hold categories, beside an unnamed one that holds the sentences.
        let is_outranked = |column: usize| {
            self.mean_word_count(column) < 3.0
                && self.is_repetitive(column)
                && candidates.iter().any(|&other| self.mean_word_count(other) >= MIN_SENTENCE_WORDS)
        };
        let is_nested_text =
            |column: &usize| self.is_container(*column) && self.rank_text_name(*column).is_some();
        let problem = match (reserved_text, &candidates[..]) {
            (Some(&column), _) if !is_outranked(column) => {
                format!(
                    "{} is given for something else, but it looks like the text",
                    self.list_names(&[column])
                )
            }
            (_, [column]) => return Ok(*column),
            // Reading it gives an error that explains how to flatten it.
            (_, []) if let Some(column) = all_columns.into_iter().find(is_nested_text) => return Ok(column),
            (_, []) => "no column has a usual name for the text, such as review or text".to_owned(),
            _ => format!("the text could be in any of {}", self.list_names(&candidates)),
        };
        Err(self.describe_ambiguity(&problem, Setting::TextColumn))
    }

    /// Infers the label column, if there is one outside `reserved`.
    pub fn infer_label(&self, reserved: &[usize]) -> Result<Option<usize>, Cause> {
        let mut columns = self.list_columns_except(reserved);
        columns.retain(|&column| !self.is_prediction(column));
        let filter_columns = |predicate: fn(&str) -> bool| -> Vec<usize> {
            columns.iter().copied().filter(|&column| self.has_only(column, predicate)).collect()
        };
        let mut candidates = self.find_best_named(&columns, names::rank_label_name);
        if candidates.is_empty() {
            candidates = filter_columns(labels::is_sentiment_word);
        }
        // Under a header, 0/1 or true/false in a column of another name could mean anything.
        if candidates.is_empty() && self.is_headerless {
            candidates = filter_columns(labels::is_sentiment);
        }
        if candidates.is_empty() && self.is_headerless && columns.len() == 1 && self.is_repetitive(columns[0])
        {
            candidates = columns;
        }
        match candidates[..] {
            [] | [_] => Ok(candidates.pop()),
            _ => {
                let problem = format!("the labels could be in any of {}", self.list_names(&candidates));
                Err(self.describe_ambiguity(&problem, Setting::LabelColumn))
            }
        }
    }

    /// A column outside `reserved` that holds each text's title.
    pub fn find_title(&self, reserved: &[usize]) -> Option<usize> {
        let is_title =
            |&column: &usize| names::is_title_name(self.get_name(column)) && self.is_free_text(column);
        self.list_columns_except(reserved).into_iter().find(is_title)
    }

    /// The most probable text columns among `columns`; several if they are equally probable.
    fn find_text_candidates(&self, columns: &[usize]) -> Vec<usize> {
        let mut columns = columns.to_vec();
        columns.retain(|&column| {
            let is_typed = self.has_only(column, |cell| values::is_number(cell) || values::is_date(cell));
            // pandas' default JSON keys each column's values by row number.
            let is_row_key = self.get_depth(column) > 0 && values::is_number(self.get_name(column));
            !self.is_container(column)
                && !is_row_key
                && (!is_typed || self.rank_text_name(column) == Some(NameRank::Primary))
        });
        let sentence_columns = self.find_sentence_columns(&columns);
        let mut named = self.find_best_named(&columns, names::rank_text_name);
        // A column named `review` may hold stars or a verdict, beside another one that holds the words.
        let has_words = |column: &usize| !self.has_only(*column, is_value);
        let has_sentences = columns.iter().any(|&column| self.mean_word_count(column) >= MIN_SENTENCE_WORDS);
        if named.len() > 1 || has_sentences {
            named.retain(has_words);
        }
        let is_certain = named.iter().any(|&column| self.rank_text_name(column) < Some(NameRank::Partial));
        let mut candidates = if named.is_empty() { sentence_columns.clone() } else { named };
        if is_certain || !candidates.iter().any(|&column| self.is_multiple_choice(column)) {
            return candidates;
        }
        // A form's tick-box options can be longer than its open answers.
        if candidates.iter().any(|&column| !self.is_multiple_choice(column)) {
            candidates.retain(|&column| !self.is_multiple_choice(column));
        } else {
            let is_open_answer = |&column: &usize| {
                self.is_free_text(column)
                    && !self.is_multiple_choice(column)
                    && (self.mean_word_count(column) > 1.0 || self.get_name(column).ends_with('?'))
            };
            candidates.extend(columns.into_iter().filter(is_open_answer));
        }
        candidates
    }

    /// The columns with the strongest name. A whole name outranks a partial one at any depth of nesting.
    fn find_best_named(&self, columns: &[usize], rank_name: fn(&str) -> Option<NameRank>) -> Vec<usize> {
        let get_key = |column: &usize| {
            rank_name(self.get_name(*column))
                .map(|rank| (rank == NameRank::Partial, self.get_depth(*column), rank))
        };
        let best = columns.iter().filter_map(get_key).min();
        columns.iter().copied().filter(|column| best.is_some() && get_key(column) == best).collect()
    }

    /// The least nested columns that hold sentences or, without a header, any words.
    fn find_sentence_columns(&self, columns: &[usize]) -> Vec<usize> {
        let thresholds: &[f32] =
            if self.is_headerless { &[MIN_SENTENCE_WORDS, 1.1, 0.1] } else { &[MIN_SENTENCE_WORDS] };
        let filter_columns = |min_word_count: &f32| -> Vec<usize> {
            let is_match = |&column: &usize| {
                self.mean_word_count(column) >= *min_word_count
                    && !self.has_only(column, labels::is_sentiment)
            };
            columns.iter().copied().filter(is_match).collect()
        };
        let mut matches =
            thresholds.iter().map(filter_columns).find(|matches| !matches.is_empty()).unwrap_or_default();
        let min_depth = matches.iter().map(|&column| self.get_depth(column)).min();
        matches.retain(|&column| Some(self.get_depth(column)) == min_depth);
        matches
    }

    fn describe_ambiguity(&self, problem: &str, setting: Setting) -> Cause {
        Cause::new(format!("{problem}; {}", describe_columns(self.sample.columns()))).with_setting(setting)
    }

    /// Whether `predict` wrote the column. A model that is evaluated against its own output is always right.
    fn is_prediction(&self, column: usize) -> bool {
        let has_prefix = |column: usize, prefix: &str| {
            self.sample.columns().get(column).is_some_and(|column| column.name.starts_with(prefix))
        };
        (has_prefix(column, "prediction") && has_prefix(column + 1, "confidence"))
            || (has_prefix(column, "top_")
                && has_prefix(column + 1, &format!("{}_score", self.get_name(column))))
    }

    fn get_nested_field(&self, column: usize) -> Option<&NestedField> {
        let flat_count = self.sample.columns().len() - self.nested_fields.len();
        self.nested_fields.get(column.checked_sub(flat_count)?)
    }

    fn get_depth(&self, column: usize) -> usize {
        self.get_nested_field(column).map_or(0, |field| field.keys.len())
    }

    /// The column's name, or a nested field's innermost key.
    fn get_name(&self, column: usize) -> &str {
        let key = self.get_nested_field(column).and_then(|field| field.keys.last());
        key.unwrap_or(&self.sample.columns()[column].name)
    }

    fn rank_text_name(&self, column: usize) -> Option<NameRank> {
        names::rank_text_name(self.get_name(column))
    }

    fn list_columns_except(&self, reserved: &[usize]) -> Vec<usize> {
        (0..self.sample.columns().len()).filter(|column| !reserved.contains(column)).collect()
    }

    fn list_names(&self, columns: &[usize]) -> String {
        listed(columns.iter().map(|&column| &self.sample.columns()[column].name))
    }

    fn sample_cells(&self, column: usize) -> impl Iterator<Item = Cell<'_>> {
        let cells = (0..self.sample.len()).map(move |row| self.sample.cell(row, column));
        cells
            .filter(|cell| !values::is_missing(cell.text) && cell.kind != Kind::Binary)
            .take(MAX_SAMPLE_VALUES)
    }

    fn sample_values(&self, column: usize) -> impl Iterator<Item = &str> {
        self.sample_cells(column).map(|cell| cell.text)
    }

    /// Whether the column has values, and all satisfy `predicate`.
    fn has_only(&self, column: usize, predicate: fn(&str) -> bool) -> bool {
        self.sample_values(column).next().is_some() && self.sample_values(column).all(predicate)
    }

    /// Whether the column holds only JSON arrays and objects.
    fn is_container(&self, column: usize) -> bool {
        self.sample_cells(column).next().is_some() && self.sample_cells(column).all(|cell| cell.is_nested())
    }

    fn is_free_text(&self, column: usize) -> bool {
        !self.is_container(column)
            && self.sample_values(column).any(|cell| !is_value(cell) && !values::is_date(cell))
    }

    fn mean_word_count(&self, column: usize) -> f32 {
        let word_count: usize = self.sample_values(column).map(values::count_words).sum();
        word_count as f32 / self.sample_values(column).count().max(1) as f32
    }

    /// Whether values recur, as classes do and ids do not.
    fn is_repetitive(&self, column: usize) -> bool {
        let distinct: HashSet<_> = self.sample_values(column).collect();
        !distinct.is_empty() && distinct.len() * 2 <= self.sample_values(column).count()
    }

    /// Whether the cells are options of a form: one, or several joined by commas or semicolons.
    fn is_multiple_choice(&self, column: usize) -> bool {
        let split_options =
            || self.sample_values(column).flat_map(|cell| cell.split([',', ';'])).map(str::trim);
        let distinct: HashSet<_> = split_options().collect();
        let has_repeats = !distinct.is_empty() && 3 * distinct.len() <= 2 * split_options().count();
        // In a few rows no option need recur, but each is capitalized, which a sentence's clauses are not.
        let is_option =
            |option: &str| option.starts_with(char::is_uppercase) && !option.ends_with(['.', '!', '?']);
        has_repeats
            || (2 * split_options().count() > 3 * self.sample_values(column).count()
                && split_options().all(is_option))
    }
}

/// Whether `cell` is a number or a sentiment label, and so not a text.
fn is_value(cell: &str) -> bool {
    values::is_number(cell) || labels::is_sentiment(cell)
}
