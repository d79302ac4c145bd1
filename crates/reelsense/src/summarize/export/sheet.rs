//! Writes rows as a worksheet with a frozen, filtered header. Text is always a string cell, which is never evaluated.

use std::borrow::Cow;

use rust_xlsxwriter::{ExcelDateTime, Format, FormatAlign, Workbook, Worksheet, XlsxError};

use super::rows::{Field, Row, Style, Value};

/// Excel's limits.
const MAX_ROW_COUNT: u32 = 1_048_576;
const MAX_CELL_UTF16_UNITS: usize = 32_767;
pub(super) const HEADER_COLOR: u32 = 0x1F_3A_5F;

/// The cell formats of one workbook.
pub(super) struct Formats {
    text: Format,
    date: Format,
    integer: Format,
    decimal: Format,
    percent: Format,
    scientific: Format,
    heading: Format,
}

impl Formats {
    pub fn new() -> Self {
        let create_format = |code: &str| Format::new().set_num_format(code);
        Self {
            // The indent separates a text from a number on its left.
            text: Format::new().set_indent(1),
            date: create_format("yyyy-mm-dd").set_align(FormatAlign::Center),
            integer: create_format("#,##0"),
            decimal: create_format("0.00"),
            percent: create_format("0.0%"),
            scientific: create_format("0.0E+00"),
            heading: (Format::new().set_bold().set_font_color(0xFF_FF_FF).set_background_color(HEADER_COLOR))
                .set_align(FormatAlign::VerticalCenter),
        }
    }

    /// Writes the heading of `field`, capitalized and with spaces.
    pub fn write_heading(
        &self,
        sheet: &mut Worksheet,
        row: u32,
        column: u16,
        field: &Field,
        has_filter: bool,
    ) -> Result<(), XlsxError> {
        let mut heading = field.heading.to_string();
        if field.style != Style::GroupValue {
            heading = heading.replace('_', " ");
            heading[..1].make_ascii_uppercase();
        }
        // A filter's button covers the right end of its cell.
        let format = match field.value {
            Value::Number(_) | Value::Missing => {
                self.heading.clone().set_align(FormatAlign::Right).set_indent(if has_filter { 2 } else { 0 })
            }
            _ => self.heading.clone().set_align(FormatAlign::Left).set_indent(1),
        };
        sheet.write_string_with_format(row, column, truncate_cell(&heading), &format).map(drop)
    }

    pub fn write_row(&self, sheet: &mut Worksheet, row_index: u32, row: &Row) -> Result<(), XlsxError> {
        for (column, field) in (0..).zip(&row.fields) {
            let format = match field.style {
                Style::Name | Style::GroupValue | Style::List | Style::Prose => &self.text,
                Style::Date => &self.date,
                Style::Integer => &self.integer,
                Style::Decimal => &self.decimal,
                Style::Percent => &self.percent,
                Style::Scientific => &self.scientific,
            };
            match &field.value {
                Value::Missing => continue,
                Value::Text(text) if text.is_empty() => continue,
                Value::Text(text) if field.style == Style::Date => sheet.write_datetime_with_format(
                    row_index,
                    column,
                    ExcelDateTime::parse_from_str(text)?,
                    format,
                ),
                Value::Text(text) => {
                    sheet.write_string_with_format(row_index, column, truncate_cell(text), format)
                }
                Value::Number(number) => sheet.write_number_with_format(row_index, column, *number, format),
            }?;
        }
        Ok(())
    }
}

fn truncate_cell(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_CELL_UTF16_UNITS || text.encode_utf16().count() <= MAX_CELL_UTF16_UNITS {
        return text.into();
    }
    let mut unit_count = 0;
    let fits = |character: &char| {
        unit_count += character.len_utf16();
        unit_count < MAX_CELL_UTF16_UNITS
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// One table, which continues on further sheets beyond Excel's row limit. Without rows it has no sheet.
pub(super) struct TableWriter<'a> {
    name: &'a str,
    formats: &'a Formats,
    /// Whether rows go to a temporary file as they are written.
    is_large: bool,
    max_row_count: u32,
    sheets: Vec<Worksheet>,
    next_row_index: u32,
    last_column: u16,
}

impl<'a> TableWriter<'a> {
    pub fn new(name: &'a str, formats: &'a Formats, is_large: bool) -> Self {
        Self {
            name,
            formats,
            is_large,
            max_row_count: MAX_ROW_COUNT,
            sheets: Vec::new(),
            next_row_index: 0,
            last_column: 0,
        }
    }

    pub fn write_row(&mut self, workbook: &mut Workbook, row: &Row) -> Result<(), XlsxError> {
        if self.sheets.is_empty() || self.next_row_index == self.max_row_count {
            let sheet = self.create_sheet(workbook, row)?;
            self.sheets.push(sheet);
            self.next_row_index = 1;
            self.last_column = row.fields.len() as u16 - 1;
        }
        let sheet = self.sheets.last_mut().expect("a sheet was just added");
        self.formats.write_row(sheet, self.next_row_index, row)?;
        self.next_row_index += 1;
        Ok(())
    }

    fn create_sheet(&self, workbook: &mut Workbook, row: &Row) -> Result<Worksheet, XlsxError> {
        let mut sheet =
            if self.is_large { workbook.new_worksheet_with_constant_memory()? } else { Worksheet::new() };
        match self.sheets.len() {
            0 => sheet.set_name(self.name),
            sheet_count => sheet.set_name(format!("{} {}", self.name, sheet_count + 1)),
        }?;
        sheet.set_row_height(0, 22)?.set_freeze_panes(1, 1)?.set_repeat_rows(0, 0)?;
        sheet.set_landscape().set_print_fit_to_pages(1, 0);
        for (column, field) in (0..).zip(&row.fields) {
            let min_width = match (field.style, &*field.heading) {
                (Style::GroupValue, _) | (_, "name" | "group") => 26,
                (Style::Name, _) => 16,
                (Style::List, _) => 56,
                (Style::Prose, _) => 100,
                _ => 12,
            };
            sheet.set_column_width(column, (field.heading.len() + 5).min(40).max(min_width) as f64)?;
            self.formats.write_heading(&mut sheet, 0, column, field, true)?;
        }
        Ok(sheet)
    }

    /// Adds the sheets to `workbook`.
    pub fn finish(self, workbook: &mut Workbook) -> Result<(), XlsxError> {
        let sheet_count = self.sheets.len();
        for (index, mut sheet) in self.sheets.into_iter().enumerate() {
            let row_count = if index + 1 == sheet_count { self.next_row_index } else { self.max_row_count };
            sheet.autofilter(0, 0, row_count - 1, self.last_column)?;
            workbook.push_worksheet(sheet);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use calamine::{Reader, Xlsx};

    use super::*;

    #[test]
    fn rows_beyond_the_limit_continue_on_further_sheets() {
        let formats = Formats::new();
        let mut workbook = Workbook::new();
        let mut writer = TableWriter { max_row_count: 3, ..TableWriter::new("Reviews", &formats, true) };
        for index in 0..5 {
            writer.write_row(&mut workbook, Row::default().push_text("text", format!("={index}"))).unwrap();
        }
        writer.finish(&mut workbook).unwrap();
        let sheets =
            Xlsx::new(std::io::Cursor::new(workbook.save_to_buffer().unwrap())).unwrap().worksheets();
        let format_sheet = |(name, cells): &(String, calamine::Range<calamine::Data>)| {
            format!("{name}:{}", cells.rows().map(|row| format!(" {}", row[0])).collect::<String>())
        };
        let sheets: Vec<String> = sheets.iter().map(format_sheet).collect();
        assert_eq!(sheets, ["Reviews: Text =0 =1", "Reviews 2: Text =2 =3", "Reviews 3: Text =4"]);
    }
}
