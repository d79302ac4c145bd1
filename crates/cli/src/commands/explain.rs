use anstyle::{AnsiColor, Style};
use reelsense::data::{labels, terminal_safe};
use reelsense::{Explanation, Word};

use crate::console::{self, format_percent, format_table};
use crate::options::{HeadOption, ModelOptions, usage_error};

/// The number of words listed under the text.
const LISTED_WORD_COUNT: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The text to explain, in quotes
    text: String,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    head: HeadOption,
    /// Print every word's contribution and byte span as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let model = self.head.select(&self.model.open()?)?;
        if model.head().task.is_per_token() {
            return Err(usage_error("a token-tag head has no score to explain: predict gives its spans"));
        }
        let explanation = model.explain(&self.text);
        if self.json {
            return console::print_json(&explanation);
        }
        let reason = explanation.reason.map(|reason| format!("no prediction: {reason}"));
        let Explanation { toward: Some(toward), confidence: Some(confidence), mut words, .. } = explanation
        else {
            return console::print(reason.unwrap_or_default());
        };
        let likeliest = format!("{} ({})", terminal_safe(&toward), format_percent(confidence));
        let heading = reason.map_or_else(
            || likeliest.clone(),
            |reason| format!("{reason}; the likelier side is {likeliest}"),
        );
        // Green marks the positive class where there is one, and otherwise the predicted class.
        let is_green =
            labels::find_positive_class(model.labels()).is_none_or(|class| model.labels()[class] == toward);
        let colored_text = color_words(&self.text, &words, if is_green { 1.0 } else { -1.0 });
        words.sort_by(|a, b| b.contribution.abs().total_cmp(&a.contribution.abs()));
        let mut rows = vec![vec!["word".into(), format!("toward {toward}")]];
        let listed_words = words.into_iter().take(LISTED_WORD_COUNT);
        rows.extend(listed_words.map(|word| vec![word.text, format!("{:+.2}", word.contribution)]));
        console::print(format_args!("{heading}\n\n{colored_text}\n\n{}", format_table(&rows, 1)))
    }
}

/// Words whose contribution has the sign of `green_sign` are green, and the others red.
fn color_words(text: &str, words: &[Word], green_sign: f32) -> String {
    let max_contribution = words.iter().map(|word| word.contribution.abs()).fold(f32::MIN_POSITIVE, f32::max);
    let mut colored = String::new();
    let mut offset = 0;
    for word in words {
        // Several tokens can come from one character, such as the three dots of an ellipsis.
        if word.start < offset {
            continue;
        }
        let color = if word.contribution * green_sign > 0.0 { AnsiColor::Green } else { AnsiColor::Red };
        let style = match word.contribution.abs() / max_contribution {
            0.5.. => color.on_default().bold(),
            0.15.. => color.on_default(),
            _ => Style::new(),
        };
        colored += &format!(
            "{}{style}{}{style:#}",
            terminal_safe(&text[offset..word.start]),
            terminal_safe(&word.text)
        );
        offset = word.end;
    }
    colored + &terminal_safe(&text[offset..])
}
