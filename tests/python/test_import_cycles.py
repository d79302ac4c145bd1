"""scripts/check_import_cycles.py, on small crates."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check_import_cycles.py"
# b.rs depends on a/mod.rs through a re-export. Each case adds to a/mod.rs or b.rs.
FILES = {
    "lib.rs": "mod a; mod b; pub use a::A; pub use b::{B as Renamed, make};",
    "a/mod.rs": "pub struct A<T>(T);",
    "b.rs": "use crate::A; pub struct B; pub fn make() {}",
}


def check_crate(directory, file_name, source):
    (directory / "Cargo.toml").touch()
    (directory / "src/a").mkdir(parents=True)
    for name, text in FILES.items():
        (directory / "src" / name).write_text(f"{text}\n{source if name == file_name else ''}\n")
    return subprocess.run([sys.executable, SCRIPT, directory], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("file_name", "source"),
    [
        ("a/mod.rs", "use crate::b::B;"),
        ("a/mod.rs", "use super::{b::{self, B as _}};"),
        ("a/mod.rs", "use crate::Renamed;"),
        ("a/mod.rs", "fn f<'a>(x: &'a str) { let quote = '\"'; crate::make(); let other = '\"'; }"),
        ("a/mod.rs", "use crate::b; fn f() { b::make() }"),
        ("a/mod.rs", "use crate::b::*; fn f(_: B) {}"),
        ("a/mod.rs", "pub use crate::b::B; fn f(_: self::B) {}"),
        ("a/mod.rs", "mod inner { use super::super::b::B; }"),
        ("a/mod.rs", "#[cfg(test)] mod tests {} use crate::b::B;"),
        ("b.rs", "impl<T: Fn() -> u8> A<T> { fn f() {} }"),
    ],
)
def test_reports_cycle(tmp_path, file_name, source):
    result = check_crate(tmp_path, file_name, source)
    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout.count("import cycle") == 1
    assert "mod.rs" in result.stdout and "b.rs" in result.stdout


@pytest.mark.parametrize(
    ("file_name", "source"),
    [
        ("a/mod.rs", "pub(crate) use crate::b::B;"),
        ("a/mod.rs", "#[cfg(test)] mod tests { use crate::b::B; }"),
        ("a/mod.rs", '/// [`crate::b::B`]\nconst TEXT: &str = r#"" crate::b::B"#;'),
        ("b.rs", "impl<T> Drop for A<T> { fn drop(&mut self) {} }"),
    ],
)
def test_accepts_acyclic_crate(tmp_path, file_name, source):
    result = check_crate(tmp_path, file_name, source)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
