use crate::support::{EXAMPLE, TestDirectory};

#[test]
fn bad_input_gets_one_clear_line() {
    let directory = TestDirectory::new();
    directory.write("one.csv", "text,label\ngood,pos\nfine,pos\n");
    directory.write("none.csv", "text,label\n");
    directory.write("odd.csv", "text,label\ngood,upward\nhm,sideways\n");
    directory.write("bad.toml", "[[branch]]\nlayers = []\nspeed = 11\n");
    directory.write("damaged.parquet", include_bytes!("../../../reelsense/tests/data/damaged.parquet"));
    directory.write("scored.csv", "text,prediction,confidence,reason\nA fine film,positive,0.99,\n");
    directory.write(
        "needy.toml",
        "[[branch]]\nneeds_unlabelled = true\nlayers = [{type = 'ngrams', order = 1, bits = 8}]",
    );
    let cases = [
        ("evaluate scored.csv", "--label-column"),
        ("train reviews.csv -o m --recipe needy.toml", "no unlabelled text"),
        ("train missing.csv -o m", "missing.csv"),
        ("train reviews.csv -o m --text-column nope", "nope"),
        ("train one.csv -o m", "two classes"),
        ("train none.csv -o m", "none.csv"),
        ("train reviews.csv -o m --recipe bad.toml", "bad.toml, line 3"),
        ("train reviews.csv -o reviews.csv", "also an input"),
        ("train reviews.csv -o nowhere/m", "no directory nowhere"),
        ("train reviews.csv -o models/", "this is a directory"),
        ("export -o -", "name a file"),
        ("reproduce cnn7 --data reviews.csv -o one.csv", "name a directory"),
        ("evaluate odd.csv", "sideways"),
        ("evaluate reviews.csv --report reviews.csv", "also an input"),
        ("predict -i reviews.csv -o ./reviews.csv", "also an input"),
        ("predict -i damaged.parquet", "a page is damaged"),
        ("predict -m reviews.csv hello", "not a reelsense model"),
        ("summarize reviews.csv --by director", "director"),
    ];
    for (line, cause) in cases {
        let output = directory.run(line, "");
        assert!(
            output.status == 1
                && output.stdout.is_empty()
                && output.stderr.lines().count() == 1
                && output.stderr.contains(cause),
            "{line}: {}",
            output.stderr
        );
    }
    assert_eq!(directory.read("reviews.csv"), EXAMPLE.as_bytes());
}

#[test]
fn a_usage_error_exits_with_2() {
    let directory = TestDirectory::new();
    for line in [
        "train reviews.csv",
        "predict a --min-confidence 7",
        "predict a --threads 0",
        "train reviews.csv -o m --preset x",
        "predict a --head nope",
        "train reviews.csv -o m --encoder-rate 0",
        "dance",
    ] {
        assert_eq!(directory.run(line, "").status, 2, "{line}");
    }
}

#[test]
fn a_run_that_diverges_leaves_the_earlier_model() {
    let directory = TestDirectory::new();
    directory.write("m", "earlier");
    let layers = r#"[{type="embedding",dim=4},{type="conv",filters=4,width=3},{type="global-max-pool"},{type="dense"}]"#;
    directory.write(
        "wild.toml",
        format!("[[branch]]\nlayers = {layers}\n[training]\noptimiser = 'sgd'\nrate = 1e30\nbatch = 4\n"),
    );
    let output = directory.run("train reviews.csv -o m --recipe wild.toml", "");
    assert!(output.status == 1 && output.stderr.contains("diverged"), "{}", output.stderr);
    assert_eq!(directory.read("m"), b"earlier");
}
