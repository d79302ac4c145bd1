use crate::support::TestDirectory;

#[test]
fn reproduce_prints_the_tables_that_it_saves() {
    let directory = TestDirectory::new();
    directory.write("glove.txt", format!("the{}\n", " 0.5".repeat(50)));
    let tables = directory.run_successfully(
        "reproduce cnn-blstm --data reviews.csv --vectors glove.txt --quick --seeds 1 -o out",
    );
    assert!(tables.contains("| Stanford's GloVe | 89.70 |"), "{tables}");
    assert_eq!(directory.read("out/results.md"), tables.as_bytes());
}

#[test]
fn reproduce_rejects_unused_vectors() {
    let output = TestDirectory::new().run("reproduce cnn7 --data reviews.csv --vectors glove.txt -o out", "");
    assert_eq!(output.status, 2);
    assert!(output.stderr.contains("leave out --vectors"), "{}", output.stderr);
}
