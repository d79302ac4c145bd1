//! The results as Markdown.

use reelsense::report::Column::{self, Name, Number};

use crate::results::{Layout, Results};
use crate::tables::{EPOCH_COLUMNS, ROW_COLUMNS, format_epoch_cells, format_introduction, format_row_cells};

/// The notes and the tables, as `results.md` has them.
pub fn render_markdown(results: &Results) -> String {
    let mut blocks = vec![format!("# {}", results.title)];
    blocks.extend(format_introduction(results));
    for table in &results.tables {
        blocks.push(format!("## {}", table.title));
        blocks.extend((!table.note.is_empty()).then(|| table.note.to_owned()));
        blocks.push(match table.layout {
            Layout::Epochs => format_table(EPOCH_COLUMNS, format_epoch_cells(table)),
            _ => format_table(ROW_COLUMNS, format_row_cells(table)),
        });
    }
    blocks.join("\n\n")
}

fn format_table<const N: usize>(columns: [Column; N], rows: Vec<[String; N]>) -> String {
    let headings =
        columns.map(|(Name(heading) | Number(heading) | Column::Prose(heading))| heading.to_owned());
    let rules = columns.map(|column| if matches!(column, Number(_)) { "--:" } else { "---" }.to_owned());
    let lines = [headings, rules].into_iter().chain(rows).map(|cells| format!("| {} |", cells.join(" | ")));
    lines.collect::<Vec<_>>().join("\n")
}
