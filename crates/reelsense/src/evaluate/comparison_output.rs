//! Writes row comparisons in any output format.

use reelsense_core::Task;
use reelsense_table::{Table, WriteSettings, extend_rows};
use serde_json::Value;

use super::comparison::RowComparison;
use crate::data::{Batch, Column, DataError, Destination, Kind, ResultHead, push_score};

/// Writes the `rows` of a head with this `task`, in the format that `destination` implies. Formulas are escaped, and
/// CSV starts with a byte-order mark only if a text or label is not ASCII.
pub fn write_comparisons(
    rows: &[RowComparison],
    task: Task,
    destination: Destination,
) -> Result<(), DataError> {
    let head = ResultHead { name: "label", task, labels: &[] };
    let columns = [
        Column::new("row", Kind::Integer),
        Column::new("text", Kind::Text),
        head.create_column("label"),
        head.create_column("prediction"),
        Column::new("confidence", Kind::Float),
        Column::new("reason", Kind::Text),
        Column::new("disagreement", Kind::Float),
    ];
    let mut batch = Batch::new(columns.into());
    let mut buffer = String::new();
    for row in rows {
        batch.push(&row.row.to_string(), Kind::Integer);
        batch.push(row.text, Kind::Text);
        for value in [&row.label, &row.prediction] {
            match value {
                Value::Null => batch.push("", Kind::Null),
                Value::String(label) => batch.push(label, Kind::Text),
                list => batch.push(&list.to_string(), Kind::Json),
            }
        }
        push_score(&mut batch, row.confidence, &mut buffer);
        batch.push_or_null(row.reason, Kind::Text);
        push_score(&mut batch, row.disagreement, &mut buffer);
        batch.end_row(row.row);
    }
    let has_bom = (0..batch.len()).any(|row| batch.cells(row).any(|cell| !cell.text.is_ascii()));
    let mut table = Table::from_batch("the compared rows", batch)?;
    table.set_text_columns(&[1]);
    let format = destination.resolve_format(None)?;
    let settings = WriteSettings { destination, format, escapes_formulas: true, has_bom };
    extend_rows(table, settings, &[], |batch| batch.map_rows([].into(), |_, _| ())).map(drop)
}
