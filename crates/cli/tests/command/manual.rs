use std::path::Path;
use std::process::Command;

use crate::support::{EXAMPLE, TestDirectory};

#[test]
fn the_manuals_examples_run() {
    let directory = TestDirectory::new();
    directory.write("examples/reviews.csv", EXAMPLE);
    let binary_directory = Path::new(env!("CARGO_BIN_EXE_reelsense")).parent().unwrap();
    let path = format!("{}:{}", binary_directory.display(), std::env::var("PATH").unwrap());
    let blocks: Vec<_> = include_str!("../../../../docs/commands.md").split("```sh\n").skip(1).collect();
    assert_eq!(blocks.len(), 3);
    for script in blocks.iter().map(|block| block.split("```").next().unwrap()) {
        let output = Command::new("sh")
            .args(["-ec", script])
            .env("PATH", &path)
            .current_dir(directory.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}{}", String::from_utf8_lossy(&output.stderr));
    }
    let recipe = include_str!("../../../../docs/recipes.md").split("```").nth(1).unwrap();
    directory.write("mine.toml", recipe.trim_start_matches("toml"));
    assert_eq!(
        directory.run_json("train reviews.csv --recipe mine.toml -o m --json")["epochs"][3]["epoch"],
        4
    );
}
