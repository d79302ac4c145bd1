//! Shows the progress of training.

use std::ops::ControlFlow;
use std::time::Instant;

use reelsense::data::terminal_safe;
use reelsense::train::{Epoch, Event};

use crate::console::{Console, format_percent};

/// An observer that shows a progress bar, and a line for each epoch.
pub fn create_progress_observer(console: Console) -> impl FnMut(Event) -> ControlFlow<()> + Send {
    let bar = console.create_progress_bar(0, "{percent}% {msg}");
    let mut first_step = None;
    move |event| {
        let show_fraction = |job: &'static str, fraction: f32| {
            bar.set_length(1000);
            bar.set_prefix(job);
            bar.set_position((fraction * 1000.0) as u64);
        };
        match event {
            Event::Note(note) => bar.suspend(|| console.note(terminal_safe(&note))),
            Event::Vectors(fraction) => show_fraction("word vectors", fraction),
            Event::Probe(fraction) => show_fraction("probe", fraction),
            Event::Step { epoch, epochs, done, total, loss } if !bar.is_hidden() => {
                let (start_time, initial_count) = *first_step.get_or_insert_with(|| {
                    bar.reset();
                    (Instant::now(), done)
                });
                let speed = (done - initial_count) as f64 / start_time.elapsed().as_secs_f64().max(1e-6);
                bar.update(|state| {
                    state.set_len(total as u64);
                    state.set_pos(done as u64);
                });
                bar.set_prefix(format!("epoch {epoch}/{epochs}"));
                bar.set_message(format!("loss {loss:.4}, {speed:.0} texts/s,"));
            }
            Event::Step { .. } => {}
            Event::Epoch(epoch) => bar.suspend(|| console.note(format_epoch(epoch))),
        }
        ControlFlow::Continue(())
    }
}

/// A hook that shows the finished fraction of a job on a progress bar.
pub fn create_fraction_hook(console: Console, job: &'static str) -> impl Fn(f32) -> ControlFlow<()> + Sync {
    let bar = console.create_progress_bar(1000, "{percent}%").with_prefix(job);
    move |fraction| {
        bar.set_position((fraction * 1000.0) as u64);
        ControlFlow::Continue(())
    }
}

fn format_epoch(&Epoch { epoch, loss, validation_accuracy, seconds, .. }: &Epoch) -> String {
    let validation =
        validation_accuracy.map(|accuracy| format!(", validation accuracy {}", format_percent(accuracy)));
    format!("epoch {epoch}: loss {loss:.4}{}, {seconds:.1} s", validation.unwrap_or_default())
}
