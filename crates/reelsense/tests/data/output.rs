//! What `score_rows` writes.

use std::fs;

use crate::support::*;

#[test]
fn rows_keep_their_columns_and_order() {
    let mut out = Vec::new();
    let counts = write_predictions(
        create_source("a.csv", "id,text\n007,\"So good, \"\"really\"\"\"\n8,\n9,Bad\n"),
        create_output(&mut out, Format::Csv),
    );
    let expected = "id,text,prediction,confidence,reason\n007,\"So good, \"\"really\"\"\",pos,0.75,\n8,,,,empty\n9,Bad,neg,0.75,\n";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
    assert_eq!(counts.unwrap(), data::Counts { rows: 3, labels: vec![1, 1], declined: 1, escaped_cells: 0 });
    assert_eq!(
        predict_to_string(create_source("a.txt", ""), Format::Csv),
        "text,prediction,confidence,reason\n"
    );
}

#[test]
fn conflicting_column_names_are_renamed() {
    let csv = "text,prediction,input_prediction,x,x\nBad,a,b,c,d\n";
    let json = predict_to_string(create_source("a.csv", csv), Format::Jsonl);
    let expected = r#"{"text":"Bad","input_input_prediction":"a","input_prediction":"b","x":"c","x_2":"d","prediction":"neg""#;
    assert_eq!(&json[..expected.len()], expected);
}

#[test]
fn formulas_are_escaped_and_numbers_are_not() {
    let texts = ["=1+1", "-2+3", "+cmd", "@SUM(A1)", "\t=1", " =1", "-", "-3", "-1.5e3", "+4", "-5%", "a=b"];
    let source = || Source::Texts(to_strings(&texts));
    let column = |csv: Vec<u8>| {
        read_table(create_source("a.csv", csv))[1..].iter().map(|row| row[0].clone()).collect::<Vec<_>>()
    };
    let expected =
        texts.iter().enumerate().map(|(index, text)| format!("{}{text}", if index < 7 { "'" } else { "" }));
    assert_eq!(column(predict_to_bytes(source(), Format::Csv)), expected.collect::<Vec<_>>());
    let mut out = Vec::new();
    write_predictions(source(), Output { escape: false, ..create_output(&mut out, Format::Csv) }).unwrap();
    assert_eq!(column(out), texts);
    assert!(predict_to_string(create_source("a.csv", "=evil,text\n"), Format::Csv).starts_with("'=evil,"));
}

#[test]
fn input_byte_order_mark_is_written_to_csv() {
    assert!(
        predict_to_string(create_source("a.csv", "\u{feff}text\nBad\n"), Format::Csv)
            .starts_with("\u{feff}text,")
    );
    assert!(predict_to_string(create_source("a.csv", "\u{feff}text\nBad\n"), Format::Jsonl).starts_with('{'));
}

#[test]
fn terminal_table_is_aligned_and_escapes_control_characters() {
    let source = Source::Texts(to_strings(&["映画 good", "\u{1b}[2J\n\u{9b}"]));
    let expected = "text              prediction  confidence  reason\n\
                    映画 good         pos         0.750\n\
                    \\u001b[2J \\u009b  neg         0.750\n";
    assert_eq!(predict_to_string(source, Format::Table), expected);
}

fn create_large_csv() -> String {
    (0..20_000)
        .fold("id,text\n".to_owned(), |csv, id| csv + &format!("{id},{}\n", ["good", "bad", "so so"][id % 3]))
}

fn run_on_threads<T: Send>(threads: usize, run: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
}

#[test]
fn output_is_independent_of_thread_count() {
    let [one, four] = [1, 4].map(|threads| {
        run_on_threads(threads, || predict_to_bytes(create_source("a.csv", create_large_csv()), Format::Csv))
    });
    assert!(one == four && one.ends_with(b"\n19999,bad,neg,0.75,\n"));
}

#[test]
fn failure_preserves_the_existing_output_and_the_input() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out.csv");
    fs::write(&path, "text\nEarlier\n").unwrap();
    let output = || Output { destination: path.clone().into(), ..Output::default() };
    assert_error_contains(
        run_on_threads(4, || {
            write_predictions(create_source("a.csv", create_large_csv() + "1,2,3\n"), output())
        }),
        &["row 20002"],
    );
    assert_error_contains(
        write_predictions(directory.path().join("./out.csv").into(), output()),
        &["it is the input"],
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), "text\nEarlier\n");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[test]
fn the_extension_chooses_the_format() {
    let directory = tempfile::tempdir().unwrap();
    let save = |name| {
        let output = Output { destination: directory.path().join(name).into(), ..Output::default() };
        write_predictions(Source::Texts(to_strings(&["Bad"])), output)
            .map(|_| fs::read_to_string(directory.path().join(name)).unwrap())
    };
    for (name, start) in [("a.CSV", "text,"), ("a.tsv", "text\t"), ("a.jsonl", "{"), ("a.json", "[\n{")] {
        assert!(save(name).unwrap().starts_with(start));
    }
    assert_error_contains(save("a.xls"), &["a.xls", "--format"]);
}

#[test]
fn closed_pipe_is_reported_as_broken_pipe() {
    for format in FORMATS {
        let (reader, mut writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Output {
            destination: Destination::Writer(&mut writer),
            format: Some(*format),
            ..Output::default()
        };
        assert!(
            write_predictions(create_source("a.csv", create_large_csv()), output)
                .unwrap_err()
                .is_broken_pipe(),
            "{format:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn interactive_pipe_gets_each_result_before_the_next_row() {
    use std::io::{BufRead, BufReader, Write};
    use std::os::fd::AsRawFd;

    for (header, row) in [("", "good\n"), ("id,text\n", "1,good\n"), ("", "{\"text\":\"good\"}\n")] {
        let (input, mut request_writer) = std::io::pipe().unwrap();
        let (response_reader, mut out) = std::io::pipe().unwrap();
        let source = Source::Path(format!("/dev/fd/{}", input.as_raw_fd()).into());
        let scoring = std::thread::spawn(move || {
            let output = Output {
                destination: Destination::Writer(&mut out),
                format: Some(Format::Jsonl),
                ..Output::default()
            };
            run_on_threads(2, || write_predictions(source, output))
        });
        let (sender, lines) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(response_reader).lines().try_for_each(|line| sender.send(line.unwrap()))
        });
        request_writer.write_all(header.as_bytes()).unwrap();
        for _ in 0..10 {
            request_writer.write_all(row.as_bytes()).unwrap();
            let response = lines.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
            assert!(response.contains("\"text\":\"good\",\"prediction\":\"pos\""), "{response}");
        }
        drop(request_writer);
        assert_eq!(scoring.join().unwrap().unwrap().rows, 10);
    }
}

#[test]
fn escaped_cells_are_counted() {
    let count_escaped = |format| {
        let source = create_source("a.csv", "@id,text\n@ann,=good\n-3,bad\n");
        write_predictions(source, create_output(&mut Vec::new(), format)).unwrap().escaped_cells
    };
    assert_eq!(count_escaped(Format::Csv), 3);
    assert_eq!(count_escaped(Format::Jsonl), 0);
}
