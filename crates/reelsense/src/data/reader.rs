//! A table whose text and label columns are known. Every command reads through it.

use reelsense_table::{Batch, Cause, Cell, Column, DataError, Kind, NestedField, Result, Source, Table};

use super::inferred::InferredColumns;
use super::options::ReadOptions;
use super::roles::{ColumnEvidence, find_column};

/// Reads rows of any supported format, a batch at a time.
pub struct Reader {
    pub(super) table: Table,
    /// An error here matters only to a caller that needs labels.
    label_column: Result<Option<usize>, Cause>,
    text_columns: Vec<usize>,
    inferred: InferredColumns,
}

/// The index of each role's columns in a sample that has a column for every nested field.
struct Roles {
    text_columns: Vec<usize>,
    label_column: Result<Option<usize>, Cause>,
    /// The columns that the options name.
    named_columns: Vec<usize>,
    unused_title_column: Option<usize>,
}

impl Reader {
    /// Opens a source and detects its format, its header and its text and label columns.
    pub fn open(source: impl Into<Source>, options: &ReadOptions) -> Result<Self> {
        let mut table = Table::open(source.into(), &options.to_read_settings())?;
        let nested_fields = table.find_nested_fields();
        let expanded = (!nested_fields.is_empty()).then(|| table.sample_with_fields(&nested_fields));
        let evidence = ColumnEvidence {
            sample: expanded.as_ref().unwrap_or(table.sample()),
            nested_fields: &nested_fields,
            is_headerless: table.is_headerless(),
        };
        let mut roles =
            assign_roles(&evidence, options).map_err(|cause| DataError::file(table.name(), cause))?;

        let get_name = |column: usize| evidence.sample.columns()[column].name.clone();
        let is_inferred = |column: &usize| !roles.named_columns.contains(column);
        let has_choice = evidence.sample.columns().len() > 1;
        let inferred = InferredColumns {
            text_column: roles
                .text_columns
                .first()
                .copied()
                .filter(is_inferred)
                .filter(|_| has_choice)
                .map(get_name),
            label_column: roles.label_column.clone().ok().flatten().filter(is_inferred).map(get_name),
            unused_title_column: roles.unused_title_column.map(get_name),
            records_key: table.records_key().map(str::to_owned),
            skipped_row_count: table.skipped_row_count(),
        };
        add_nested_columns(&mut table, &nested_fields, &mut roles);
        table.set_text_columns(&roles.text_columns);
        if table.is_headerless() {
            if let [column] = roles.text_columns[..] {
                table.rename_column(column, "text");
            }
            if let Ok(Some(column)) = roles.label_column {
                table.rename_column(column, "label");
            }
        }
        Ok(Self { table, label_column: roles.label_column, text_columns: roles.text_columns, inferred })
    }

    /// The source's name in messages.
    pub fn name(&self) -> &str {
        self.table.name()
    }

    /// The columns, in the file's order.
    pub fn columns(&self) -> &[Column] {
        self.table.columns()
    }

    /// The index of a column, given its name in any case or spacing, or its number from 1.
    pub fn column(&self, name: &str) -> Result<usize> {
        find_column(self.columns(), name).map_err(|cause| DataError::file(self.name(), cause))
    }

    /// The indices of the columns that form the text.
    pub fn text_columns(&self) -> &[usize] {
        &self.text_columns
    }

    /// The index of the label column, if there is one.
    pub fn label_column(&self) -> Result<Option<usize>> {
        self.label_column.clone().map_err(|cause| DataError::file(self.name(), cause))
    }

    /// What was inferred rather than set by an option. A front end shows it, so that no guess is silent.
    pub fn inferred_columns(&self) -> InferredColumns {
        self.inferred.clone()
    }

    /// The next rows, or `None` at the end. From a slow pipe, a batch holds the rows that have arrived.
    ///
    /// The integers of a Hugging Face `ClassLabel` column are replaced by their names.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let Some(batch) = self.table.next_batch()? else { return Ok(None) };
        let class_names: Vec<_> =
            (0..batch.columns().len()).map(|column| self.table.class_names(column)).collect();
        if class_names.iter().all(Option::is_none) {
            return Ok(Some(batch));
        }
        Ok(Some(batch.map_rows(batch.columns().into(), |row, output| {
            for (cell, names) in batch.cells(row).zip(&class_names) {
                match names.and_then(|names| decode_class(cell, names)) {
                    Some((text, kind)) => output.push(&text, kind),
                    None => output.push(cell.text, cell.kind),
                }
            }
        })))
    }
}

fn assign_roles(evidence: &ColumnEvidence, options: &ReadOptions) -> Result<Roles, Cause> {
    let flat_count = evidence.sample.columns().len() - evidence.nested_fields.len();
    let find = |name: &String| {
        let columns = evidence.sample.columns();
        find_column(&columns[..flat_count], name).or_else(|_| find_column(columns, name))
    };
    // The inferred columns of a file without a header are named `text` and `label`.
    let is_explicit =
        |name: &&String| !(evidence.is_headerless && ["text", "label"].contains(&name.as_str()));
    let named_columns: Vec<usize> = options.named_columns().filter_map(|name| find(name).ok()).collect();
    let mut text_columns: Vec<usize> =
        options.text_columns.iter().filter(is_explicit).map(find).collect::<Result<_, _>>()?;
    let is_text_inferred = text_columns.is_empty();
    if is_text_inferred {
        text_columns.push(evidence.infer_text(&named_columns)?);
    }
    let mut reserved = [&named_columns[..], &text_columns].concat();
    // Beside a flat text, a nested field is metadata: as a label, it would add a column to the output.
    if text_columns.iter().all(|&column| column < flat_count) {
        reserved.extend(flat_count..evidence.sample.columns().len());
    }
    let label_column = match options.label_column.as_ref().filter(is_explicit) {
        Some(name) => find(name).map(Some),
        None => evidence.infer_label(&reserved),
    };
    let unused_title_column = evidence.find_title(&reserved).filter(|_| is_text_inferred);
    Ok(Roles { text_columns, label_column, named_columns, unused_title_column })
}

/// Adds each nested field that has a role to `table`, and updates its index in `roles`.
fn add_nested_columns(table: &mut Table, nested_fields: &[NestedField], roles: &mut Roles) {
    let flat_count = table.columns().len();
    let mut added_indices = vec![None; nested_fields.len()];
    let label_column = roles.label_column.iter_mut().flatten();
    for column in roles.text_columns.iter_mut().chain(label_column).chain(&mut roles.named_columns) {
        if let Some(field) = column.checked_sub(flat_count) {
            *column = *added_indices[field]
                .get_or_insert_with(|| table.add_nested_column(nested_fields[field].clone()));
        }
    }
}

/// The name of a class index, or the JSON array of the names of several. -1, meaning no label, has none.
fn decode_class(cell: Cell, names: &[String]) -> Option<(String, Kind)> {
    if !cell.is_nested() {
        return Some((names.get(cell.text.parse::<usize>().ok()?)?.clone(), Kind::Text));
    }
    let indices: Vec<usize> = serde_json::from_str(cell.text).ok()?;
    let names: Vec<&String> = indices.into_iter().map(|index| names.get(index)).collect::<Option<_>>()?;
    Some((serde_json::to_string(&names).ok()?, Kind::Json))
}
