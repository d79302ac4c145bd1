//! Rating scales, and the columns beside the labels.

use reelsense::data::{DataError, Dataset, LabelOptions, RatingLabels, RatingScale, ReadOptions};

use crate::support::{assert_error_contains, create_csv, create_source, list_notes, to_strings};

fn read_ratings_with(ratings: &[&str], label_options: &LabelOptions) -> Result<Dataset, DataError> {
    let options = ReadOptions { rating_column: Some("stars".into()), ..Default::default() };
    Dataset::read_with(create_csv("stars", ratings), &options, label_options)
}

fn read_ratings(ratings: &[&str]) -> Result<Dataset, DataError> {
    read_ratings_with(ratings, &LabelOptions::default())
}

#[test]
fn ratings_give_the_labels_without_a_label_column() {
    for ratings in [
        ["2", "3", "", "4 stars"],
        ["4/10", "5", "6", "7"],
        ["0", "2", "2", "3"],
        ["20%", "50", "55", "90"],
        ["20", "30", "30", "45"],
        ["2.6", "2.7", "3.3", "3.4"],
    ] {
        let data = read_ratings(&ratings).unwrap();
        assert_eq!(data.labels, ["negative", "positive"], "{ratings:?}");
        assert_eq!(data.rows, [2, 5]);
        assert_eq!(data.skipped.total(), 2);
    }
    assert_eq!(read_ratings(&["20", "40", "60", "80", "100"]).unwrap().rows, [2, 3, 5, 6]);
    assert_error_contains(read_ratings(&["1", "lots"]), &["row 3", "\"lots\" is not a rating"]);
}

#[test]
fn a_rating_that_states_its_scale_is_read_on_that_scale() {
    for ratings in [
        ["4/10", "5/5"],
        ["4 out of 10", "4.0 out of 5 stars"],
        ["5%", "3/4"],
        ["8/20", "12/20"],
        ["1/5", "11/10"],
    ] {
        assert_eq!(read_ratings(&ratings).unwrap().labels, ["negative", "positive"], "{ratings:?}");
    }
    assert_eq!(read_ratings(&["2/10", "4/10"]).unwrap().labels, ["negative", "negative"]);
    assert_eq!(read_ratings(&["2/10", "5/5"]).unwrap().ratings, Some(vec![Some(2.0), Some(10.0)]));
}

#[test]
fn a_stated_scale_does_not_rescale_the_plain_ratings() {
    for stated in ["100%", "10/10"] {
        let data = read_ratings(&["1", "2", "4", "5", stated]).unwrap();
        assert_eq!(data.labels, ["negative", "negative", "positive", "positive", "positive"], "{stated}");
        let mostly_stated = [["1", "5"].repeat(5), vec![stated; 20]].concat();
        assert_eq!(read_ratings(&mostly_stated).unwrap().labels[..2], ["negative", "positive"], "{stated}");
    }
}

#[test]
fn an_ambiguous_scale_must_be_stated() {
    let seven_points = ["1", "2", "3", "4", "5", "6", "7"];
    let three_points = ["1", "2", "3"].repeat(10);
    let with_outlier = [["1", "5"].repeat(20), vec!["9"]].concat();
    for ratings in [
        &["3", "17"][..],
        &["12", "47"],
        &["-1", "2", "5"],
        &["1", "4", "99"],
        &seven_points,
        &three_points,
        &with_outlier,
    ] {
        assert_error_contains(read_ratings(ratings), &["rating_scale"]);
    }
    let options = LabelOptions { rating_scale: "1-7".parse().ok(), ..LabelOptions::default() };
    assert_eq!(read_ratings_with(&["3", "4", "5"], &options).unwrap().labels, ["negative", "positive"]);
    assert_error_contains(read_ratings_with(&["3", "8"], &options), &["row 3", "1 to 7"]);
    assert_eq!("-2-2".parse(), Ok(RatingScale { low: -2.0, high: 2.0 }));
    assert!("5-1".parse::<RatingScale>().is_err());
}

#[test]
fn the_description_has_the_scale_and_warns_of_one_class() {
    let description = list_notes(&read_ratings(&["1", "2", "2"]).unwrap()).join("\n");
    assert!(
        description.contains("scale 1 to 5") && description.contains("warning: every row falls in one class")
    );
    let description = list_notes(&read_ratings(&["10", "50"]).unwrap()).join("\n");
    assert!(description.contains("scale 10 to 50") && !description.contains("warning"));
}

#[test]
fn star_and_sentiment_models_keep_middle_ratings() {
    let read_for_classes = |classes: &[&str], ratings: &[&str]| {
        let rating_labels = RatingLabels::for_classes(&to_strings(classes));
        read_ratings_with(ratings, &LabelOptions { rating_labels, ..LabelOptions::default() }).unwrap().labels
    };
    let stars = ["1", "2", "3", "4", "5"];
    assert_eq!(read_for_classes(&stars, &["1", "3", "4.2", "5"]), ["1", "3", "4", "5"]);
    assert_eq!(read_for_classes(&stars, &["2", "3", "6", "8", "9"]), stars);
    let sentiments = ["negative", "neutral", "positive", "mixed"];
    assert_eq!(read_for_classes(&sentiments, &["1", "3", "5"]), sentiments[..3]);
}

#[test]
fn groups_ratings_and_weights_follow_their_rows() {
    let options = ReadOptions {
        group_column: Some("movie".into()),
        rating_column: Some("stars".into()),
        weight_column: Some("w".into()),
        ..Default::default()
    };
    let read_csv = |csv: &str| Dataset::read(create_source("a.csv", csv), &options);
    let csv = "movie,stars,w,label,text\nx,9,2,pos,Good\ny,5,1,,Hmm\nz,,0.5,neg,Bad\n";
    let data = read_csv(csv).unwrap().select(&[1, 0]);
    assert_eq!(data.groups, Some(to_strings(&["z", "x"])));
    assert_eq!(data.ratings, Some(vec![None, Some(9.0)]));
    assert_eq!(data.weights, Some(vec![0.5, 2.0]));
    assert_eq!(data.rows, [4, 2]);
    assert_error_contains(read_csv(&csv.replace("0.5", "-1")), &["row 4", "weight"]);
    assert_error_contains(read_csv(&csv.replace("0.5", "\"2,000\"")), &["row 4", "ambiguous"]);

    let mut data = read_csv(&csv.replace("0.5", "0")).unwrap();
    data.drop_zero_weight_rows();
    assert_eq!(data.labels, ["pos"]);
    assert_eq!(data.weights, Some(vec![2.0]));
    assert_eq!(data.skipped.to_string(), "skipped 2 rows: 1 with no label, 1 with weight 0");
}
