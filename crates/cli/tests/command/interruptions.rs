use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::support::TestDirectory;

#[test]
fn killed_training_leaves_the_earlier_model_and_resumes_to_the_same_bytes() {
    let directory = TestDirectory::new();
    let line = |name: &str| format!("train reviews.csv --preset cnn7 --epochs 60 --threads 1 -o {name}");
    directory.run_successfully(&line("uninterrupted"));
    for (signal, number) in [("-INT", 2), ("-KILL", 9)] {
        directory.write("m", "earlier");
        // A shell that starts the tests in the background makes them ignore SIGINT, which a child would inherit.
        let mut command = Command::new("env");
        command.args(["--default-signal=INT", env!("CARGO_BIN_EXE_reelsense")]).args(line("m").split(' '));
        let mut child = command.current_dir(directory.path()).stderr(Stdio::piped()).spawn().unwrap();
        let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(notes.any(|note| note.unwrap().starts_with("epoch 1")));
        Command::new("sh").arg("-c").arg(format!("kill {signal} {}", child.id())).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(directory.read("m"), b"earlier");
        assert!(directory.run(&(line("m") + " --resume"), "").stderr.contains("resuming after epoch"));
        assert!(directory.read("m") == directory.read("uninterrupted"));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let directory = TestDirectory::new();
    directory.write("many.txt", "A wonderful film.\n".repeat(20_000));
    for line in ["predict -i many.txt", "evaluate reviews.csv", "info --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = directory.create_command(line).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0), "{line}");
    }
}

#[test]
fn a_full_disk_leaves_the_earlier_model() {
    let directory = TestDirectory::new();
    directory.write("m", "earlier");
    let script = format!(
        "trap '' XFSZ; ulimit -f 8; exec '{}' train reviews.csv --epochs 1 -o m",
        env!("CARGO_BIN_EXE_reelsense")
    );
    let output = Command::new("sh").arg("-c").arg(script).current_dir(directory.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(directory.read("m"), b"earlier");
    assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 2);
}
