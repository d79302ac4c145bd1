//! Selects a workbook's sheet and reads its cells.

use std::io::Cursor;

use calamine::{Reader, Sheet, SheetType, SheetVisible, Sheets};

use super::cells::convert_value;
use super::grid::Grid;
use super::validation::{check_size, describe_corruption, verify_checksums};
use crate::batch::Kind;
use crate::error::{Cause, DataError, Result, Setting, listed, quoted};
use crate::read::rows::Rows;
use crate::settings::ReadSettings;
use crate::values;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub(in crate::read) fn open(name: &str, bytes: &[u8], settings: &ReadSettings) -> Result<Rows> {
    let read_rows = || {
        check_size(bytes)?;
        let (grid, verified) = rayon::join(|| select_sheet(bytes, settings), || verify_checksums(bytes));
        verified.and(grid)?.into_rows(settings)
    };
    read_rows().map_err(|cause| DataError::file(name, cause))
}

fn select_sheet(bytes: &[u8], settings: &ReadSettings) -> Result<Grid, Cause> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(
        |_| "this is not a table or a readable workbook; if it has a password, save it without one",
    )?;
    let sheets = workbook.sheets_metadata().to_vec();
    if let Some(name) = &settings.sheet {
        return read_sheet(&mut workbook, &find_sheet(&sheets, name)?.name);
    }
    // A sheet with a known header outranks notes and summaries. Only the first of the best is kept in memory.
    let mut best: Option<(bool, Grid)> = None;
    let mut best_names = Vec::new();
    let is_candidate =
        |sheet: &&Sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet;
    for sheet in sheets.iter().filter(is_candidate) {
        let grid = read_sheet(&mut workbook, &sheet.name)?;
        let is_named = grid.has_named_header(settings);
        match &best {
            _ if grid.is_empty() => {}
            Some((is_best_named, _)) if *is_best_named == is_named => best_names.push(&sheet.name),
            Some((true, _)) => {}
            _ => {
                best = Some((is_named, grid));
                best_names = vec![&sheet.name];
            }
        }
    }
    if best_names.len() > 1 {
        let message = format!("the rows could be in any of the sheets {}", listed(best_names));
        return Err(Cause::new(message).with_setting(Setting::Sheet));
    }
    Ok(best.map(|(_, grid)| grid).unwrap_or_default())
}

/// The sheet with this name, in any case or spacing, or with this number from 1.
fn find_sheet<'a>(sheets: &'a [Sheet], name: &str) -> Result<&'a Sheet, Cause> {
    let exact = sheets.iter().find(|sheet| sheet.name == name);
    exact
        .or_else(|| sheets.iter().find(|sheet| values::matches_name(&sheet.name, name)))
        .or_else(|| sheets.get(name.parse::<usize>().ok()?.checked_sub(1)?))
        .ok_or_else(|| {
            let names = listed(sheets.iter().map(|sheet| &sheet.name));
            format!("there is no sheet {}; the sheets are {names}", quoted(name)).into()
        })
}

fn read_sheet(workbook: &mut Workbook, name: &str) -> Result<Grid, Cause> {
    let mut grid = Grid::default();
    // Reading cell by cell allocates nothing for empty ranges, and gives each number's format.
    if let Sheets::Xlsx(workbook) = workbook {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(describe_corruption)?;
        while let Some((cell, style_id)) = cells.next_cell_with_style_id().map_err(describe_corruption)? {
            let (mut text, mut kind) = convert_value(cell.get_value().clone().into());
            // The format 00000 preserves the leading zeros of a postcode or an id.
            let format = cells.styles().get(style_id).and_then(|style| style.number_format.as_ref());
            let zeros =
                format.map(|format| &format.format_code).filter(|code| code.bytes().all(|c| c == b'0'));
            let padding = zeros.map_or(0, String::len).saturating_sub(text.len());
            if kind == Kind::Integer && padding > 0 && !text.starts_with('-') {
                text.insert_str(0, &"0".repeat(padding));
                kind = Kind::Text;
            }
            grid.insert_cell(cell.get_position(), &text, kind)?;
        }
        return Ok(grid);
    }
    let range = workbook.worksheet_range(name).map_err(describe_corruption)?;
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        let (text, kind) = convert_value(value.clone());
        grid.insert_cell((top + row as u32, left + column as u32), &text, kind)?;
    }
    Ok(grid)
}
