//! Atomic file replacement.

use std::path::PathBuf;
use std::{fs, io};

use reelsense::atomic;

fn create_existing_file() -> (tempfile::TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out");
    fs::write(&path, "old").unwrap();
    (directory, path)
}

#[test]
fn only_a_complete_write_replaces_the_file() {
    let (directory, path) = create_existing_file();
    let result =
        atomic::write(&path, |out| out.write_all(&[0; 100_000]).and(Err(io::Error::other("failed"))));
    assert_eq!(result.unwrap_err().to_string(), "failed");
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    atomic::write(&path, |out| out.write_all(b"new")).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[test]
fn check_writable_finds_unwritable_paths_and_changes_nothing() {
    let (directory, path) = create_existing_file();
    atomic::check_writable(&path).unwrap();
    atomic::check_writable(&directory.path().join("new")).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);

    let get_error_kind = |path: &PathBuf| atomic::check_writable(path).unwrap_err().kind();
    assert_eq!(get_error_kind(&directory.path().join("missing/new")), io::ErrorKind::NotFound);
    assert!(atomic::check_writable(&directory.path().join("n".repeat(300))).is_err());
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert_eq!(get_error_kind(&path), io::ErrorKind::PermissionDenied);
}

#[cfg(unix)]
mod unix {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, ExitStatus};

    use super::*;

    #[test]
    fn links_and_permissions_are_preserved() {
        let (directory, path) = create_existing_file();
        let get_mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        let [new_path, link] = ["new", "link"].map(|name| directory.path().join(name));
        atomic::write(&new_path, |_| Ok(())).unwrap();
        assert_eq!(get_mode(&new_path), get_mode(&path));

        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("out", &link).unwrap();
        atomic::write(&link, |out| out.write_all(b"new")).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(get_mode(&path), 0o640);
        assert!(link.is_symlink());
        assert!(atomic::same_file(&link, &path));
        assert!(!atomic::same_file(&new_path, &path));
    }

    #[test]
    fn pipe_is_written_directly() {
        let (reader, writer) = io::pipe().unwrap();
        let path = PathBuf::from(format!("/dev/fd/{}", writer.as_raw_fd()));
        atomic::check_writable(&path).unwrap();
        atomic::write(&path, |out| out.write_all(b"new")).unwrap();
        drop(writer);
        assert_eq!(io::read_to_string(reader).unwrap(), "new");
    }

    /// Runs the test below in a child process, after the shell commands `setup`. The child sends itself `signal`
    /// in the middle of a write.
    fn run_child_with_failure(signal: &str, setup: &str) -> ExitStatus {
        let (directory, path) = create_existing_file();
        let script =
            format!("{setup} exec \"$0\" --exact atomic::unix::failing_process_preserves_the_existing_file");
        let mut child = Command::new("sh");
        child.args(["-c", &script]).arg(std::env::current_exe().unwrap());
        let status = child.env("TEST_SIGNAL", signal).env("TEST_PATH", &path).output().unwrap().status;
        assert_eq!(fs::read_to_string(&path).unwrap(), "old", "{signal}");
        if cfg!(target_os = "linux") {
            assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1, "{signal}");
        }
        status
    }

    #[test]
    fn failing_process_preserves_the_existing_file() {
        let Some((signal, path)) = std::env::var("TEST_SIGNAL").ok().zip(std::env::var("TEST_PATH").ok())
        else {
            assert_eq!(run_child_with_failure("KILL", "").signal(), Some(9));
            // SIGTERM has the same default action as SIGINT, which a background job inherits as ignored.
            assert_eq!(run_child_with_failure("TERM", "").signal(), Some(15));
            // A file size limit fails a write as a full disk does. Signal 0 does nothing.
            assert_eq!(run_child_with_failure("0", "trap '' XFSZ; ulimit -f 8;").code(), Some(3));
            return;
        };
        let result = atomic::write(path.as_ref(), |out| {
            out.write_all(&[0; 100_000])?;
            Command::new("sh").args(["-c", &format!("kill -{signal} $PPID")]).status().map(drop)
        });
        let is_too_large = result.is_err_and(|error| error.kind() == io::ErrorKind::FileTooLarge);
        std::process::exit(if is_too_large { 3 } else { 4 });
    }
}
