//! The first sheet of the workbook: short tables, each with its chart on the right.

use rust_xlsxwriter::{
    Chart, ChartFont, ChartFormat, ChartLegendPosition, ChartLine, ChartMarker, ChartMarkerType, ChartPoint,
    ChartSolidFill, ChartType, Format, Worksheet, XlsxError,
};

use super::rows::{Row, Style};
use super::sheet::{Formats, HEADER_COLOR};
use crate::formatting::{format_count, truncate_name};
use crate::summarize::types::{Group, Scope, Share, Side, Summary, format_group_name};

pub(super) const CHART_GROUP_COUNT: usize = 15;
const CHART_ASPECT_COUNT: usize = 15;
const CHART_CLASS_COUNT: usize = 15;
/// The trend's table shows the last of the periods; its chart shows all, from their own sheet.
const TABLE_PERIOD_COUNT: usize = 12;
const FINDING_COUNT: usize = 8;
const SHEET_NAME: &str = "Overview";
const COLUMN_WIDTHS: [f64; 6] = [28.0, 11.0, 11.0, 14.0, 36.0, 3.0];
const CHART_WIDTH_PIXELS: u32 = 620;
const ROW_HEIGHT_PIXELS: u32 = 20;
/// The column of `share` in the sheet of the periods.
const TREND_SHARE_COLUMN: u16 = 3;

const POSITIVE_COLOR: u32 = 0x2A_7F_B8;
const NEGATIVE_COLOR: u32 = 0xD5_5E_00;
const SENTIMENT_COLORS: [u32; 4] = [NEGATIVE_COLOR, 0xA5_B0_BC, POSITIVE_COLOR, 0xE6_B4_3C];
const MUTED_COLOR: u32 = 0x57_60_6A;
const GRID_COLOR: u32 = 0xD8_DE_E4;

pub(super) fn build_overview_sheet(
    summary: &Summary,
    title: &str,
    formats: &Formats,
) -> Result<Worksheet, XlsxError> {
    let mut sheet = Worksheet::new();
    sheet.set_name(SHEET_NAME)?.set_screen_gridlines(false).set_print_fit_to_pages(1, 0);
    for (column, width) in (0..).zip(COLUMN_WIDTHS) {
        sheet.set_column_width(column, width)?;
    }
    let mut writer = OverviewWriter { sheet, formats, next_row_index: 0 };
    writer.write_headline(summary, title)?;
    writer.write_findings(summary)?;
    writer.write_shares("Sentiments", &summary.overall.sentiments, &SENTIMENT_COLORS)?;
    if summary.has_further_classes() || summary.overall.sentiments.is_empty() {
        let mut classes = summary.overall.classes.clone();
        classes.sort_by_key(|share| std::cmp::Reverse(share.count));
        classes.truncate(CHART_CLASS_COUNT);
        writer.write_shares("Classes", &classes, &[])?;
    }
    writer.write_aspects(&summary.overall)?;
    writer.write_groups(summary)?;
    writer.write_trend(summary)?;
    Ok(writer.sheet)
}

struct OverviewWriter<'a> {
    sheet: Worksheet,
    formats: &'a Formats,
    next_row_index: u32,
}

impl OverviewWriter<'_> {
    fn write_line(&mut self, text: &str, format: &Format) -> Result<(), XlsxError> {
        self.sheet.write_string_with_format(self.next_row_index, 0, text, format)?;
        self.next_row_index += 1;
        Ok(())
    }

    fn write_heading(&mut self, text: &str, font_size: u8) -> Result<(), XlsxError> {
        self.sheet.set_row_height(self.next_row_index, f64::from(font_size) * 1.6)?;
        self.write_line(text, &Format::new().set_bold().set_font_size(font_size).set_font_color(HEADER_COLOR))
    }

    fn write_headline(&mut self, summary: &Summary, title: &str) -> Result<(), XlsxError> {
        let overall = &summary.overall;
        self.write_heading(title, 20)?;
        self.next_row_index += 1;
        let mut rows = Vec::new();
        let mut push_figure = |name: &str, style: Style, value: Option<f64>| {
            let mut row = Row::default();
            row.push_text("figure", name).push_number("value", style, value);
            rows.extend(value.map(|_| row));
        };
        push_figure("Reviews", Style::Integer, Some(overall.count as f64));
        push_figure("Without a prediction", Style::Integer, Some(overall.declined as f64));
        push_figure(&format!("Share {}", truncate_name(&summary.label)), Style::Percent, overall.share);
        push_figure("Predicted stars", Style::Decimal, overall.predicted_stars);
        push_figure("Mean rating", Style::Decimal, overall.mean_rating);
        push_figure(
            "Contradict their rating",
            Style::Integer,
            overall.mean_rating.map(|_| overall.contradicting as f64),
        );
        self.write_table("At a glance", &rows, None)
    }

    fn write_findings(&mut self, summary: &Summary) -> Result<(), XlsxError> {
        if summary.overall.distinctive.is_empty() {
            return Ok(());
        }
        self.write_heading("What stands out", 13)?;
        for (scope, baseline) in [(Scope::Group, "elsewhere"), (Scope::Period, "before")] {
            for finding in summary.list_top_findings(scope, FINDING_COUNT) {
                let line = format!(
                    "{}: {} ({:.0}% of reviews, {:.0}% {baseline})",
                    format_group_name(&finding.name),
                    finding.describe(),
                    100.0 * finding.rate,
                    100.0 * finding.baseline_rate
                );
                self.write_line(&line, &Format::new().set_indent(1))?;
            }
        }
        self.next_row_index += 1;
        Ok(())
    }

    /// The cells of one column of the next table.
    fn get_range(&self, column: u16, row_count: usize) -> (&'static str, u32, u16, u32, u16) {
        let first_row_index = self.next_row_index + 2;
        (SHEET_NAME, first_row_index, column, first_row_index + row_count.saturating_sub(1) as u32, column)
    }

    fn write_table(
        &mut self,
        heading: &str,
        rows: &[Row],
        chart: Option<&mut Chart>,
    ) -> Result<(), XlsxError> {
        let Some(first_row) = rows.first() else { return Ok(()) };
        self.write_heading(heading, 13)?;
        let header_index = self.next_row_index;
        for (column, field) in (0..).zip(&first_row.fields) {
            self.formats.write_heading(&mut self.sheet, header_index, column, field, false)?;
        }
        for (row_index, row) in (header_index + 1..).zip(rows) {
            self.formats.write_row(&mut self.sheet, row_index, row)?;
        }
        let mut row_count = rows.len() as u32 + 1;
        if let Some(chart) = chart {
            row_count = (row_count + 2).max(9);
            chart
                .set_width(CHART_WIDTH_PIXELS)
                .set_height(row_count * ROW_HEIGHT_PIXELS)
                .set_alt_text(heading);
            self.sheet.insert_chart(header_index, COLUMN_WIDTHS.len() as u16, chart)?;
        }
        self.next_row_index += row_count + 1;
        Ok(())
    }

    fn create_share_chart(&self, row_count: usize, colors: &[u32]) -> Chart {
        let mut chart = create_chart(ChartType::Bar, "0%");
        let points: Vec<ChartPoint> =
            colors.iter().map(|&color| ChartPoint::new().set_format(&mut create_fill(color))).collect();
        (chart
            .add_series()
            .set_categories(self.get_range(0, row_count))
            .set_values(self.get_range(2, row_count)))
        .set_format(&mut create_fill(POSITIVE_COLOR))
        .set_points(&points)
        .set_gap(50);
        chart
    }

    fn write_shares(&mut self, heading: &str, shares: &[Share], colors: &[u32]) -> Result<(), XlsxError> {
        let build_row = |share: &Share| {
            let mut row = Row::default();
            row.push_text("label", &share.label).push_count("reviews", share.count);
            row.push_number("share", Style::Percent, share.share);
            row.push_number(
                "margin_(95%)",
                Style::Percent,
                share.interval.map(|[low, high]| (high - low) / 2.0),
            );
            row
        };
        let rows: Vec<Row> = shares.iter().map(build_row).collect();
        self.write_table(heading, &rows, Some(&mut self.create_share_chart(rows.len(), colors)))
    }

    fn write_aspects(&mut self, overall: &Group) -> Result<(), XlsxError> {
        let mut rows = Vec::new();
        for aspect in overall.aspects.iter().take(CHART_ASPECT_COUNT) {
            let mut row = Row::default();
            row.push_text("aspect", &aspect.name).push_count("reviews", aspect.mentions);
            row.push_count("praise", aspect.positive).push_count("complaints", aspect.negative);
            row.push_text(
                "blamed_as",
                aspect.negative_words[..aspect.negative_words.len().min(3)].join(", "),
            );
            rows.push(row);
        }
        let mut chart = create_chart(ChartType::BarStacked, "#,##0");
        for (name, column, color) in [("Praise", 2, POSITIVE_COLOR), ("Complaints", 3, NEGATIVE_COLOR)] {
            (chart.add_series().set_name(name).set_categories(self.get_range(0, rows.len())))
                .set_values(self.get_range(column, rows.len()))
                .set_format(&mut create_fill(color))
                .set_gap(50);
        }
        self.write_table("Most mentioned aspects", &rows, Some(&mut chart))
    }

    fn write_groups(&mut self, summary: &Summary) -> Result<(), XlsxError> {
        let groups = summary.groups.iter().take(CHART_GROUP_COUNT);
        let rows: Vec<Row> = groups.map(|group| build_subset_row("group", summary, group)).collect();
        let mut heading =
            format!("Share {} by {}", truncate_name(&summary.label), truncate_name(&summary.by));
        if rows.len() < summary.group_count {
            heading +=
                &format!(": the {} largest of {}", rows.len(), format_count(summary.group_count, "group"));
        }
        self.write_table(&heading, &rows, Some(&mut self.create_share_chart(rows.len(), &[])))
    }

    fn write_trend(&mut self, summary: &Summary) -> Result<(), XlsxError> {
        let Some(period) = summary.period else { return Ok(()) };
        let latest = &summary.periods[summary.periods.len().saturating_sub(TABLE_PERIOD_COUNT)..];
        let rows: Vec<Row> =
            latest.iter().map(|group| build_subset_row("latest_periods", summary, group)).collect();
        let get_range = |column| ("Trends", 1, column, summary.periods.len().max(1) as u32, column);
        let mut chart = create_chart(ChartType::Line, "0%");
        (chart.add_series().set_categories(get_range(0)).set_values(get_range(TREND_SHARE_COLUMN)))
            .set_format(ChartLine::new().set_color(POSITIVE_COLOR).set_width(2))
            .set_marker(
                ChartMarker::new()
                    .set_type(ChartMarkerType::Circle)
                    .set_size(5)
                    .set_format(&mut create_fill(POSITIVE_COLOR)),
            );
        let heading = format!("Share {} by {}", truncate_name(&summary.label), period.as_str());
        self.write_table(&heading, &rows, Some(&mut chart))
    }
}

fn build_subset_row(heading: &'static str, summary: &Summary, group: &Group) -> Row {
    let mut row = Row::default();
    row.push_text(heading, format_group_name(&group.name)).push_count("reviews", group.count);
    row.push_number("share", Style::Percent, group.share);
    match summary.rating_scale {
        Some(_) => row.push_number("rating", Style::Decimal, group.mean_rating),
        None => row.push_count("declined", group.declined),
    };
    row.push_text("most_blamed", group.format_top_aspects(Side::Negative, 2));
    row
}

fn create_fill(color: u32) -> ChartFormat {
    ChartFormat::new().set_solid_fill(ChartSolidFill::new().set_color(color)).set_no_border().clone()
}

/// A chart without a title. Bars are in the order of their table.
fn create_chart(chart_type: ChartType, number_format: &str) -> Chart {
    let mut chart = Chart::new(chart_type);
    let font = ChartFont::new().set_color(MUTED_COLOR).set_size(9).clone();
    let grid_line = ChartLine::new().set_color(GRID_COLOR).clone();
    chart.title().set_hidden();
    match chart_type {
        ChartType::BarStacked => chart.legend().set_position(ChartLegendPosition::Bottom).set_font(&font),
        _ => chart.legend().set_hidden(),
    };
    chart.chart_area().set_format(ChartFormat::new().set_border(&grid_line));
    // A bar chart has its categories on the vertical axis.
    let is_bar = chart_type != ChartType::Line;
    let category_axis = if is_bar { chart.y_axis().set_reverse() } else { chart.x_axis() };
    category_axis.set_font(&font).set_format(&mut grid_line.clone()).set_major_gridlines(false);
    let value_axis = if is_bar { chart.x_axis() } else { chart.y_axis() };
    value_axis.set_font(&font).set_num_format(number_format).set_min(0).set_major_gridlines_line(&grid_line);
    value_axis.set_format(ChartFormat::new().set_no_line());
    chart
}
