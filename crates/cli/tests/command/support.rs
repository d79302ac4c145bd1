//! Runs the binary in a temporary directory.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

pub const EXAMPLE: &str = include_str!("../../../../examples/reviews.csv");

/// A temporary directory that holds `reviews.csv`.
pub struct TestDirectory(tempfile::TempDir);

pub struct CommandOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }
}

impl CommandOutput {
    pub fn parse_json(&self) -> serde_json::Value {
        assert_eq!(self.status, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl TestDirectory {
    pub fn new() -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        directory.write("reviews.csv", EXAMPLE);
        directory
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path().join(name)).unwrap()
    }

    /// Arguments are split at spaces; an underscore stands for a space within one.
    pub fn create_command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reelsense"));
        command.args(line.split(' ').map(|argument| argument.replace('_', " "))).current_dir(self.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str, input: &str) -> CommandOutput {
        let mut child = self.create_command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    pub fn run_successfully(&self, line: &str) -> String {
        let output = self.run(line, "");
        assert_eq!(output.status, 0, "{line}: {}", output.stderr);
        output.stdout
    }

    pub fn run_json(&self, line: &str) -> serde_json::Value {
        self.run(line, "").parse_json()
    }
}

/// A CSV file with `row_count` rows that cycle through `rows`, in which `#` stands for the row's number.
pub fn create_csv(header: &str, rows: &[&str], row_count: usize) -> String {
    let lines = rows
        .iter()
        .cycle()
        .zip(0..row_count)
        .map(|(row, number)| row.replace('#', &number.to_string()) + "\n");
    format!("{header}\n{}", lines.collect::<String>())
}
