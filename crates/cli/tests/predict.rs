//! The notes and errors of `predict`.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Returns the exit status and standard error.
fn run_predict(directory: &Path, args: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_reelsense"));
    let output = command.arg("predict").args(args.split(' ')).current_dir(directory).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn create_input(content: &str) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.csv"), content).unwrap();
    directory
}

#[test]
fn inferred_columns_and_escaped_cells_are_noted() {
    let directory = create_input("title,review,label\n@shop,A fine kettle,pos\n");
    let (status, notes) = run_predict(directory.path(), "-i a.csv");
    assert_eq!(status, 0);
    let notes: Vec<&str> = notes.lines().collect();
    assert_eq!(notes[0], "a.csv: text column \"review\", title column \"title\" not used");
    assert!(notes[1].contains("before 1 cell ") && notes[1].contains("--no-escape"), "{notes:?}");
    assert_eq!(
        run_predict(directory.path(), "-i a.csv --text-column review --no-escape"),
        (0, String::new())
    );
}

#[test]
fn error_names_flags_that_resolve_it() {
    let directory = create_input("Good,pos\ntext,label\nBad,neg\n");
    let (status, message) = run_predict(directory.path(), "-i a.csv");
    assert_eq!(status, 1);
    let (_, flags) = message.trim_end().split_once("; set ").unwrap();
    assert_eq!(flags, "--header no or --skip-rows 1");
    for flag in flags.split(" or ") {
        assert_eq!(run_predict(directory.path(), &format!("-i a.csv --text-column 1 {flag}")).0, 0, "{flag}");
    }
}

#[test]
fn unwritable_output_is_refused_before_the_input_is_opened() {
    let directory = create_input("");
    let path = directory.path().join("a.csv");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let mut cases = vec![("a.csv", "read-only"), ("missing/b.csv", "no directory"), ("b.docx", "--format")];
    // No user can create a file in this directory.
    cases.extend(cfg!(target_os = "linux").then_some(("/proc/b.csv", "cannot write /proc/b.csv")));
    for (output, expected) in cases {
        let (status, message) = run_predict(directory.path(), &format!("-i absent.csv -o {output}"));
        assert!(status == 1 && message.contains(expected), "{output}: {message}");
    }
}
