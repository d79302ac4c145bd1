//! Generated reviews, in each form that the real ones come in.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

/// The reviews in the training half, and in the test half.
pub const HALF_ROW_COUNT: usize = 60;
const NEUTRAL_WORDS: [&str; 6] = ["the", "film", "plot", "was", "and", "acting"];
const SENTIMENT_WORDS: [[&str; 2]; 2] = [["dull", "awful"], ["fine", "superb"]];

pub struct Fixture {
    root: tempfile::TempDir,
    pub texts: Vec<String>,
    pub labels: Vec<String>,
}

/// A copy of every labelled text, which is the worst case for leaks, and some others.
pub fn create_unlabelled_texts(texts: &[String]) -> Vec<String> {
    texts.iter().cloned().chain(NEUTRAL_WORDS.map(|word| format!("{word} fine sequel"))).collect()
}

impl Fixture {
    pub fn new() -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        // Each half is sorted by label, as IMDb's are.
        let class = |row: usize| 2 * (row % HALF_ROW_COUNT) / HALF_ROW_COUNT;
        let text = |row: usize| {
            let plain: Vec<&str> =
                (0..rng.usize(3..12)).map(|_| NEUTRAL_WORDS[rng.usize(..NEUTRAL_WORDS.len())]).collect();
            format!("{} {} own{row} own{row}", plain.join(" "), SENTIMENT_WORDS[class(row)][rng.usize(..2)])
        };
        Self {
            root: tempfile::tempdir().unwrap(),
            texts: (0..2 * HALF_ROW_COUNT).map(text).collect(),
            labels: (0..2 * HALF_ROW_COUNT).map(|row| ["neg", "pos"][class(row)].into()).collect(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn format_rows(&self, rows: Range<usize>) -> String {
        rows.map(|row| format!("{},{}\n", self.texts[row], self.labels[row])).collect()
    }

    pub fn write_tables(&self) -> PathBuf {
        self.write("tables/imdb-train.csv", &format!("text,label\n{}", self.format_rows(0..HALF_ROW_COUNT)));
        self.write(
            "tables/imdb-test.csv",
            &format!("text,label\n{}", self.format_rows(HALF_ROW_COUNT..2 * HALF_ROW_COUNT)),
        );
        self.write(
            "tables/imdb-unsup.csv",
            &format!("text\n{}\n", create_unlabelled_texts(&self.texts).join("\n")),
        );
        self.path("tables")
    }

    /// Like Kaggle's.
    pub fn write_single_table(&self) -> PathBuf {
        self.write(
            "IMDB Dataset.csv",
            &format!("review,sentiment\n{}", self.format_rows(0..2 * HALF_ROW_COUNT)),
        )
    }

    /// Like the unpacked archive.
    pub fn write_directory(&self) -> PathBuf {
        for (row, (text, label)) in self.texts.iter().zip(&self.labels).enumerate() {
            let half = ["train", "test"][row / HALF_ROW_COUNT];
            let stars = if label == "pos" { 9 } else { 2 };
            self.write(&format!("aclImdb/{half}/{label}/{}_{stars}.txt", row % (HALF_ROW_COUNT / 2)), text);
        }
        self.write("aclImdb/train/unsup/0_0.txt", "a fine sequel");
        self.path("aclImdb")
    }

    pub fn write_vectors(&self, dim: usize) -> PathBuf {
        let mut rng = fastrand::Rng::with_seed(2);
        let line = |word: &&str| {
            let numbers: Vec<String> = (0..dim).map(|_| (rng.f32() - 0.5).to_string()).collect();
            format!("{word} {}\n", numbers.join(" "))
        };
        let lines: String = NEUTRAL_WORDS.iter().chain(SENTIMENT_WORDS.as_flattened()).map(line).collect();
        self.write(&format!("glove{dim}.txt"), &lines)
    }
}
