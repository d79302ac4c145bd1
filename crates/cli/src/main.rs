//! The `reelsense` command.

fn main() -> std::process::ExitCode {
    reelsense_cli::run(std::env::args_os()).into()
}
