//! Inference of the text and label columns.

use reelsense::data::Setting;

use crate::support::*;

fn describe_inference(csv: &str, options: &ReadOptions) -> String {
    Reader::open(create_source("a.csv", csv), options).unwrap().inferred_columns().to_string()
}

#[test]
fn inferred_columns_are_reported_and_named_ones_are_not() {
    let csv = "Summary,Text,Sentiment\nWow,A fine tea,pos\n";
    let expected = "text column \"Text\", label column \"Sentiment\", title column \"Summary\" not used";
    assert_eq!(describe_inference(csv, &ReadOptions::default()), expected);
    assert_eq!(describe_inference(csv, &select_text_column("text")), "label column \"Sentiment\"");
    assert_eq!(describe_inference("text\nA fine tea\n", &ReadOptions::default()), "");
}

#[test]
fn error_carries_its_setting() {
    let error = read_texts_with(create_source("a.csv", "review,comment\nA b,C d\n"), &ReadOptions::default())
        .unwrap_err();
    assert_eq!(
        error.remedies().iter().map(|remedy| remedy.setting).collect::<Vec<_>>(),
        [Setting::TextColumn]
    );
    assert!(error.to_string().ends_with("; set text_column"));
    assert!(error.render(|remedy| format!("<{remedy}>")).ends_with("; set <text_column>"));
}

#[test]
fn date_column_is_not_a_candidate_for_the_text() {
    for date in [
        "Tue Apr 07 22:19:45 PDT 2009",
        "7 April 2009 at 10:19 PM",
        "Tue Apr 07 2009 22:19:45 GMT+0100 (British Summer Time)",
    ] {
        let csv =
            format!("1,{date},ann,we had a lovely day out\n2,{date},bob,the bus broke down once again\n");
        assert_eq!(read_texts(create_source("a.csv", csv))[0], "we had a lovely day out");
    }
}

#[test]
fn tick_box_column_is_not_silently_the_text() {
    let create_form = |answers: [&str; 3]| {
        let options = [
            "Size of the rooms;Value for money",
            "Value for money;Distance to the beach",
            "Size of the rooms",
        ];
        let rows =
            options.iter().zip(answers).map(|(options, answer)| format!("2024-05-01,{options},{answer}\n"));
        create_source(
            "a.csv",
            format!("Timestamp,What matters?,Anything else?\n{}", rows.collect::<String>()),
        )
    };
    assert_unreadable(
        create_form(["Nice pool", "", "No"]),
        &["\"What matters?\", \"Anything else?\"", "--text-column"],
    );
    let answers = ["The pool was warm and clean", "", "Our room smelled of old smoke"];
    assert_eq!(read_texts(create_form(answers)), answers);
}

#[test]
fn text_column_named_for_another_role_is_refused() {
    for csv in [
        "review,plot\nA fine film,Two thieves plan one last bank job\n",
        "review,comment\nA fine film,Thanks a lot\n",
        "id,review,review_text\n1,A fine film,Thanks a lot\n",
    ] {
        let result =
            read_texts_with(create_source("a.csv", csv), &ReadOptions::default().grouped_by("review"));
        assert_error_contains(result, &["\"review\" is given for something else", "--text-column"]);
        let options = select_text_column("review").grouped_by("review");
        assert_eq!(read_texts_with(create_source("a.csv", csv), &options).unwrap(), ["A fine film"]);
    }
    let csv = "feedback,words\nbug,The app closes when I log in\nbug,The map does not load at all\n";
    let texts = read_texts_with(create_source("a.csv", csv), &ReadOptions::default().grouped_by("feedback"));
    assert_eq!(texts.unwrap()[0], "The app closes when I log in");
}
