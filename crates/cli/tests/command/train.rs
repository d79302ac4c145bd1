use serde_json::json;

use crate::support::{TestDirectory, create_csv};

#[test]
fn the_note_and_the_result_show_what_was_inferred_and_how_sure_it_is() {
    let directory = TestDirectory::new();
    let rows = ["Hi,fine film #,good", "Hi,fine cast #,good", "Hi,fine plot #,good", "Hi,dull film #,poor"];
    directory.write("a.csv", create_csv("Title,Review,Label", &rows, 200));
    let output = directory.run("train a.csv -o m --epochs 2", "");
    for part in [
        "text column \"Review\"",
        "label column \"Label\"",
        "title column \"Title\" not used",
        "\"good\" 150, \"poor\" 50",
    ] {
        assert!(output.stderr.contains(part), "{part}: {}", output.stderr);
    }
    let parts = [
        "on 200 rows",
        "5-fold cross-validation (95% interval 98.12% to 100.00%)",
        "poor 100.00% (50 of 50)",
    ];
    for part in parts {
        assert!(output.stdout.contains(part), "{part}: {}", output.stdout);
    }
    directory.write(
        "b.csv",
        create_csv("Title,Review,Label", &rows, 8).replace(",good", "th,good").replace(",poor", "th,poor"),
    );
    let stdout = directory.run_successfully("train a.csv -o m --epochs 2 --validation b.csv");
    for part in ["on 8 validation rows (95% interval 67.56% to 100.00%)", "poor 100.00% (2 of 2)"] {
        assert!(stdout.contains(part), "{part}: {stdout}");
    }
}

#[test]
fn the_scores_of_predict_train_another_model() {
    let directory = TestDirectory::new();
    directory.write(
        "texts.csv",
        create_csv("text", &["A wonderful film number #", "A terrible film number #"], 200),
    );
    directory.run_successfully("predict -i texts.csv -o scored.jsonl");
    let trained = directory.run_json("train scored.jsonl --scores-column scores -o m --epochs 3 --json");
    assert_eq!(trained["labels"], json!(["negative", "positive"]));
    assert_eq!(directory.run_json("predict -m m --format jsonl A_terrible_film")["prediction"], "negative");
}

#[test]
fn a_label_map_also_applies_to_a_validation_file_that_lacks_a_label() {
    let directory = TestDirectory::new();
    directory
        .write("a.csv", create_csv("text,label,w", &["fine #,up,1", "dull #,down,1", "fine too #,pu,2"], 30));
    directory.write("b.csv", "text,label\nfine day,up\ndull day,down\n");
    let trained =
        directory.run_json("train a.csv --validation b.csv --label-map pu=up --weight-column w -o m --json");
    assert_eq!(
        json!([trained["labels"], trained["validation"][0]["accuracy"]]),
        json!([["down", "up"], 1.0])
    );
}

#[test]
fn a_recipe_with_heads_trains_and_evaluates_from_json_lines() {
    let directory = TestDirectory::new();
    let recipe = "[[branch]]\nname = 'tokens'\nlayers = [{type = 'embedding', dim = 8}, {type = 'conv', filters = 8, width = 3}]\n\
                  [[branch]]\ninputs = ['tokens']\nlayers = [{type = 'global-max-pool'}]\n\
                  [[heads]]\nname = 'topics'\ncolumn = 'tags'\ntask = 'multi-label'\n\
                  [[heads]]\nname = 'aspects'\ntask = 'token-tags'\ninputs = ['tokens']\n\
                  [training]\nrate = 0.05\nbatch = 8";
    directory.write("heads.toml", recipe);
    let rows = [
        r#"{"text": "cold soup #", "tags": ["food"], "aspects": [{"start": 5, "end": 9, "label": "negative"}]}"#,
        r#"{"text": "kind chef #", "tags": ["food", "staff"], "aspects": [{"term": "chef", "label": "positive"}]}"#,
        r#"{"text": "we left #", "tags": [], "aspects": []}"#,
    ];
    directory.write("a.jsonl", create_csv("", &rows, 150).trim_start());
    assert!(
        directory.run_successfully("train a.jsonl --recipe heads.toml -o m").contains("aspects: F1 100.00%")
    );
    assert_eq!(directory.run_json("evaluate a.jsonl -m m --json")["macro_f1"], 1.0);
    assert_eq!(directory.run_json("evaluate a.jsonl -m m --head aspects --json")["labelled"]["f1"], 1.0);
    let row = directory.run_json("predict -m m --aspects --format jsonl kind_chef");
    assert_eq!(json!([row["prediction"], row["aspects"][0]["term"]]), json!([["food", "staff"], "chef"]));
}
