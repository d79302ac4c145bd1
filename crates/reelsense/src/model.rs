//! A model with its files: loading, saving, and running it over tables.

use std::fs::File;
use std::io::{self, Read};
use std::ops::{ControlFlow, Deref};
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use reelsense_core::{Precision, Prediction, Task};
use reelsense_nn::SharedBytes;
use reelsense_table::atomic;
use reelsense_train::recipe::Recipe;

use crate::data::{self, Counts, Dataset, Output, Reader, ResultHead, ScoreColumns};
use crate::error::{Error, Result};
use crate::evaluate::{Evaluated, HeadEvaluation, SetEvaluation, evaluate_classifier, evaluate_sets};
use crate::info::Info;
use crate::summarize::{Analysis, Input, ModelAnalyzer, ProgressHook, Summary, SummaryOptions};

/// A trained classifier. Clones share its weights, and any number of threads can use one at once.
///
/// It dereferences to [`reelsense_core::Model`], which has `predict`, `explain`, `labels` and `heads`.
#[derive(Clone, Debug)]
pub struct Model {
    core: reelsense_core::Model,
    recipe: Arc<OnceLock<Recipe>>,
}

impl Deref for Model {
    type Target = reelsense_core::Model;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl From<reelsense_core::Model> for Model {
    fn from(core: reelsense_core::Model) -> Self {
        Self { core, recipe: Arc::default() }
    }
}

impl Model {
    /// The English sentiment model that comes with the library.
    pub fn builtin() -> Self {
        Self::open_builtin(reelsense_sentiment_data::MODEL)
    }

    fn open_builtin(bytes: &'static [u8]) -> Self {
        Self::open("the built-in model", Arc::new(bytes)).expect("a test opens each built-in model")
    }

    /// Reads a model file into memory. Later changes to the file do not affect the model.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::open(&path.display().to_string(), Arc::new(read_file(path).map_err(Error::io(path))?))
    }

    /// Opens the bytes of a model file.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::open("the model", Arc::new(bytes.into()))
    }

    fn open(name: &str, bytes: SharedBytes) -> Result<Self> {
        let core = reelsense_core::Model::from_shared_bytes(bytes);
        core.map(Self::from).map_err(|error| Error::Model { name: name.into(), cause: error.to_string() })
    }

    /// Writes the model's file atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        atomic::write(path, |file| file.write_all(&self.to_bytes())).map_err(Error::io(path))
    }

    /// The same model, computing in the given precision.
    #[must_use]
    pub fn with_precision(&self, precision: Precision) -> Self {
        self.core.with_precision(precision).into()
    }

    /// The same model, declining texts whose confidence is lower than this.
    #[must_use]
    pub fn with_min_confidence(&self, min_confidence: f32) -> Self {
        self.core.with_min_confidence(min_confidence).into()
    }

    /// The same model, predicting with the named heads. The first fills a [`Prediction`], and the
    /// others its `other_heads`. No names keep the current selection.
    pub fn with_heads(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        Ok(self.core.with_heads(names)?.into())
    }

    /// The same model, predicting with the heads of a summary: the selected one, then any `sentiment` and `stars`.
    #[must_use]
    pub fn with_summary_heads(&self) -> Self {
        crate::summarize::select_summary_heads(self).into()
    }

    /// The model that tags the aspects of a text: this one's first token-tag head if it has one, and otherwise the
    /// built-in aspect model, which declines other languages as the built-in sentiment model does. Its predictions have `spans`.
    pub fn get_aspect_tagger(&self) -> Self {
        static BUILTIN: LazyLock<Model> = LazyLock::new(|| {
            Model::open_builtin(reelsense_aspect_data::MODEL).with_language_check(&Model::builtin()).into()
        });
        match self.heads().iter().find(|head| head.task.is_per_token()) {
            Some(head) => {
                self.with_heads(&[&head.name]).expect("the head is the model's own").with_min_confidence(0.0)
            }
            None => BUILTIN.with_precision(self.precision()),
        }
    }

    /// The recipe that it was trained from.
    pub fn recipe(&self) -> &Recipe {
        self.recipe.get_or_init(|| reelsense_train::recover_recipe(self))
    }

    /// Describes the model.
    pub fn info(&self) -> Info {
        Info::new(self, self.recipe())
    }

    /// Writes each row of `reader` with its prediction, streaming where the formats allow.
    pub fn score_rows(&self, reader: Reader, output: Output<'_>) -> Result<Counts> {
        self.score_rows_with_hook(reader, output, |_| ())
    }

    /// [`Model::score_rows`], calling `after_batch` with the predictions of each batch.
    pub fn score_rows_with_hook(
        &self,
        reader: Reader,
        output: Output<'_>,
        after_batch: impl Fn(&[Prediction]) + Sync,
    ) -> Result<Counts> {
        if output.scores != ScoreColumns::default() {
            self.require_task("columns of scores", &[Task::SingleLabel, Task::Ordinal, Task::MultiLabel])?;
        }
        let explains = output.explain;
        if explains {
            self.require_task("top words", &[Task::SingleLabel, Task::Ordinal, Task::MultiLabel])?;
        }
        let tagger = output.aspects.then(|| self.get_aspect_tagger());
        let mut heads: Vec<ResultHead> = self.selected_heads().map(ResultHead::from).collect();
        heads.extend(tagger.as_ref().map(|tagger| ResultHead { name: "aspects", ..tagger.head().into() }));
        let predict = |texts: &[&str]| {
            let mut predictions = match explains {
                true => texts.iter().map(|text| self.predict_with_top_words(text)).collect(),
                false => self.predict_serial(texts),
            };
            let aspects = tagger.iter().flat_map(|tagger| tagger.predict_serial(texts));
            predictions
                .iter_mut()
                .zip(aspects)
                .for_each(|(prediction, aspects)| prediction.other_heads.push(aspects));
            after_batch(&predictions);
            predictions
        };
        Ok(data::score_rows_with_heads(reader, output, &heads, predict)?)
    }

    /// Predicts each row and compares the prediction with its label, which may be spelled differently from the
    /// model's. A label that the model lacks counts as wrong.
    pub fn evaluate(&self, data: &Dataset) -> Result<Evaluated> {
        self.require_task("an evaluation of one label a row", &[Task::SingleLabel, Task::Ordinal])?;
        Ok(evaluate_classifier(self.labels(), data, |texts| self.predict(texts))?)
    }

    /// Compares a multi-label or token-tag head's predictions with the first of the dataset's `targets`. A label that
    /// the model lacks counts as missed.
    pub fn evaluate_sets(&self, data: &Dataset) -> Result<SetEvaluation> {
        self.require_task("an evaluation of label sets or spans", &[Task::MultiLabel, Task::TokenTags])?;
        Ok(evaluate_sets(self.head(), data, |texts| self.predict(texts))?)
    }

    /// [`Model::evaluate`] or [`Model::evaluate_sets`], whichever the head's task supports.
    pub fn evaluate_head(&self, data: &Dataset) -> Result<HeadEvaluation> {
        Ok(HeadEvaluation::compute(self.head(), data, |texts| self.predict(texts))?)
    }

    fn require_task(&self, job: &str, tasks: &[Task]) -> Result<()> {
        let head = self.head();
        if tasks.contains(&head.task) {
            return Ok(());
        }
        Err(Error::Model {
            name: format!("head {:?}", head.name),
            cause: format!("its task does not support {job}"),
        })
    }

    /// The summary of `reader` for each value of the column `by`. [`Model::analyze`] has more options.
    ///
    /// Open `reader` with [`ReadOptions::grouped_by`](crate::data::ReadOptions::grouped_by).
    pub fn summarize(&self, reader: Reader, by: &str) -> Result<Summary> {
        let options = SummaryOptions { by: vec![by.to_owned()], ..SummaryOptions::default() };
        self.analyze(reader, &options)?.build_summary()
    }

    /// Scores and tags every row of a [`Reader`] or a [`MemoryTable`](crate::summarize::MemoryTable), for a summary.
    ///
    /// Open a reader with [`SummaryOptions::reserve_columns`].
    pub fn analyze<'a>(&self, input: impl Into<Input<'a>>, options: &SummaryOptions) -> Result<Analysis> {
        self.analyze_with_hook(input, options, &|_| ControlFlow::Continue(()))
    }

    /// [`Model::analyze`] with a hook for progress and cancellation.
    pub fn analyze_with_hook<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &SummaryOptions,
        report_progress: ProgressHook,
    ) -> Result<Analysis> {
        self.require_task("a summary", &[Task::SingleLabel, Task::Ordinal, Task::MultiLabel])?;
        let load_sentiment_model = || Self::builtin().core.with_precision(self.precision());
        let analyzer = ModelAnalyzer::new(self, &self.get_aspect_tagger(), load_sentiment_model);
        Analysis::compute(input, options, &analyzer, report_progress)
    }

    /// Writes the selected heads as an ONNX file, atomically. [`Model::onnx_inputs`] gives its inputs.
    #[cfg(feature = "onnx")]
    pub fn export_onnx(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        atomic::write(path, |file| file.write_all(&crate::onnx::encode_model(self)?)).map_err(Error::io(path))
    }

    /// The name and the values of each input that this model's ONNX export takes for `text`. Feed each with the shape
    /// `[1, n]`, or stack several texts and pad the shorter ones with -1.
    #[cfg(feature = "onnx")]
    pub fn onnx_inputs(&self, text: &str) -> Vec<(String, Vec<i64>)> {
        crate::onnx::encode_inputs(self, text)
    }
}

/// Reads into huge pages: a model's tables are large and read at random.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(file.metadata()?.len() as usize)?;
    reelsense_nn::prefer_huge_pages(bytes.spare_capacity_mut());
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
