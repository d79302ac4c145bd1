//! Headers, and the rows around them.

use crate::support::*;

const TEXTS: [&str; 2] = ["The soup was hot and very tasty", "We waited an hour for cold tea"];

fn create_csv(template: &str) -> Source {
    create_source("a.csv", template.replace("$1", TEXTS[0]).replace("$2", TEXTS[1]))
}

#[test]
fn data_rows_above_the_header_are_refused() {
    for (template, skip_setting) in [
        ("$1,5\ntext,rating,\n$2,1\n", None),
        ("1,$1\n0,$2\nlabel,text\n1,$1\n", Some("--skip-rows 2")),
        ("Good,pos\ntext,label\nBad,neg\n", Some("--skip-rows 1")),
        ("ann,$1\n\nuser,review\nbob,$2\n", Some("--skip-rows 2")),
    ] {
        match skip_setting {
            Some(setting) => {
                assert_unreadable(create_csv(template), &["data rows above", setting, "--header no"])
            }
            None => assert_eq!(read_texts(create_csv(template)), [TEXTS[0], "text", TEXTS[1]]),
        }
    }
}

#[test]
fn metadata_above_the_header_is_skipped_and_counted() {
    let source = create_csv("Responses,2\nExported:,2024-05-01\n\ntext,label\n$1,1\n$2,0\n");
    assert_eq!(read_texts(source.clone()), TEXTS);
    assert_eq!(
        Reader::open(source, &ReadOptions::default()).unwrap().inferred_columns().skipped_row_count,
        2
    );
}

#[test]
fn survey_subheaders_are_not_rows() {
    let body = "2024-03-01 09:00:00,2024-03-01 09:05:00,$1\n2024-03-02 09:00:00,2024-03-02 09:05:00,$2\n";
    let import_ids = r#""{""ImportId"":""a""}","{""ImportId"":""b""}","{""ImportId"":""c""}""#;
    for template in [
        format!("StartDate,EndDate,Q7\nStart Date,End Date,Comments\n{import_ids}\n{body}"),
        format!("StartDate,EndDate,Q7\nStart Date,End Date,Tell us about your meal.\n{body}"),
        format!("StartDate,EndDate,Q7\nDate begun,Date ended,Why?\n{body}"),
        format!("StartDate,EndDate,Q7\n,,Open-Ended Response\n{body}"),
    ] {
        assert_eq!(read_table(create_csv(&template))[0], ["StartDate", "EndDate", "Q7"], "{template}");
        assert_eq!(read_texts(create_csv(&template)), TEXTS, "{template}");
    }
    let source =
        create_csv("Respondent ID,What did you order?,,Why?\n,Soup,Tea,Response\n1,Soup,,$1\n2,,Tea,$2\n");
    assert_eq!(read_table(source.clone())[0], ["Respondent ID", "What did you order?", "Tea", "Why?"]);
    assert_eq!(read_texts(source), TEXTS);
}

#[test]
fn first_row_without_a_number_or_date_is_data() {
    assert_eq!(read_texts(create_csv("date,text\nunknown,$1\n2024-05-01,$2\n")), TEXTS);
    assert_eq!(read_texts(create_csv("id,text\n,$1\n2,$2\n")), TEXTS);
}

#[test]
fn question_is_a_header_or_is_ambiguous() {
    for template in [
        "Name,Tell us all about your meal\nAnn,$1\nBob,$2\n",
        "Code,How was your meal?\nx1,$1\nx2,$2\n",
        "When,Please describe your visit in a few words.\n3 May 2024,$1\n4 May 2024,$2\n",
        "Who are you?,How was your meal?\nAnn,$1\nBob,$2\n",
    ] {
        assert_eq!(read_texts(create_csv(template)), TEXTS, "{template}");
    }
    for template in ["Diner,How was your meal?\nAnn,$1\nBob,$2\n", "How was your meal?\n$1\n$2\n"] {
        assert_unreadable(create_csv(template), &["--header yes or --header no"]);
    }
}

#[test]
fn second_table_is_refused_until_one_is_selected() {
    let source = create_csv("id,text\n1,$1\n,\nArchive\nno,review,label\n2,$2,neg\n");
    assert_unreadable(source.clone(), &["row 5", "second table", "--skip-rows 0 or --skip-rows 4"]);
    let read = |skip_rows| {
        read_texts_with(source.clone(), &ReadOptions { skip_rows: Some(skip_rows), ..Default::default() })
            .unwrap()
    };
    assert_eq!(read(0), [TEXTS[0]]);
    assert_eq!(read(4), [TEXTS[1]]);
    let late = format!("id,text\n{}\nid,text,label\n", "1,$1\n".repeat(9000));
    assert_unreadable(create_csv(&late), &["row 9003", "second table"]);
    assert_eq!(read_texts(create_csv("id,text\n1,$1\n\n2,$2\n")), TEXTS);
}
