//! Saves and restores the state between epochs. Only the same run reads a checkpoint back.

use std::hash::{Hash, Hasher};
use std::io;
use std::path::Path;
use std::thread::JoinHandle;
use std::time::Instant;

use atomic_write_file::AtomicWriteFile;
use reelsense_core::Model;
use reelsense_core::format::{Container, FormatError, TensorData, write_container};
use reelsense_nn::{ElementType, Network, Optimizer};
use safetensors::Dtype;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::dataset::PreparedDataset;
use crate::error::{Result, TrainError};
use crate::options::TrainingOptions;
use crate::state::{TrainingRecord, TrainingState};

const WEIGHTS_PREFIX: &str = "weights";
const BEST_WEIGHTS_PREFIX: &str = "best";
const OPTIMIZER_PREFIX: &str = "optimizer";

/// A checkpoint of up to this size is written after every epoch.
const SMALL_CHECKPOINT_BYTES: usize = 16 << 20;
/// The greatest mean rate of further bytes, which keeps writing to a few percent of the training time.
const MAX_BYTES_PER_SECOND: f32 = 20e6;

/// Everything that determines a run's result.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct RunIdentity {
    /// A hash of the data and the settings.
    fingerprint: u64,
    /// The thread count, the precision and the instruction set, which change the rounding.
    environment: String,
}

#[derive(Serialize, Deserialize)]
struct Header {
    identity: RunIdentity,
    step_count: u32,
    record: TrainingRecord,
}

pub(crate) struct Checkpoint<'a> {
    path: &'a Path,
    identity: RunIdentity,
    /// Syncs the last save to disk and renames it, while the next epoch trains.
    pending_commit: Option<JoinHandle<io::Result<()>>>,
    /// When the last save, or else training, started.
    last_save_time: Instant,
}

impl<'a> Checkpoint<'a> {
    pub fn new(path: &'a Path, options: &TrainingOptions, dataset: &PreparedDataset) -> Self {
        let mut hasher = Xxh3::new();
        env!("CARGO_PKG_VERSION").hash(&mut hasher);
        format!("{:?}{:?}", dataset.recipe, dataset.heads).hash(&mut hasher);
        options.seed.hash(&mut hasher);
        options.vectors.hash(&mut hasher);
        options.from.map(Model::to_bytes).hash(&mut hasher);
        dataset.tokenizer.vocabulary().lines().hash(&mut hasher);
        dataset.training.hash(&mut hasher);
        dataset.validation.hash(&mut hasher);
        dataset.unlabelled.hash(&mut hasher);
        let environment = format!(
            "threads {}, precision {}, {}",
            rayon::current_num_threads(),
            format!("{:?}", options.precision).to_lowercase(),
            reelsense_nn::instruction_set()
        );
        Self {
            path,
            identity: RunIdentity { fingerprint: hasher.finish(), environment },
            pending_commit: None,
            last_save_time: Instant::now(),
        }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Starts to replace the checkpoint, unless it is too large for the time since the last one. The previous one stays
    /// whole until the new one is on disk.
    pub fn save_if_due(&mut self, state: &TrainingState) -> Result<()> {
        self.wait_for_commit()?;
        let header = Header {
            identity: self.identity.clone(),
            step_count: state.optimizer.step_count,
            record: state.record.clone(),
        };
        let mut tensors: Vec<TensorData> = list_weights(WEIGHTS_PREFIX, &state.network).collect();
        tensors
            .extend(state.best_network.iter().flat_map(|network| list_weights(BEST_WEIGHTS_PREFIX, network)));
        tensors.extend(list_optimizer_state(&state.optimizer));
        let byte_count: usize = tensors.iter().map(|tensor| tensor.bytes.len()).sum();
        let min_interval = byte_count.saturating_sub(SMALL_CHECKPOINT_BYTES) as f32 / MAX_BYTES_PER_SECOND;
        if self.last_save_time.elapsed().as_secs_f32() < min_interval {
            return Ok(());
        }
        self.last_save_time = Instant::now();
        let start_commit = || {
            let mut file = AtomicWriteFile::open(self.path)?;
            write_container(&mut file, serde_json::to_string(&header)?, tensors)?;
            std::thread::Builder::new().spawn(|| file.commit())
        };
        self.pending_commit = Some(start_commit().map_err(TrainError::io(self.path))?);
        Ok(())
    }

    /// Whether [`Checkpoint::wait_for_commit`] would return at once.
    pub fn is_committed(&self) -> bool {
        self.pending_commit.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub fn wait_for_commit(&mut self) -> Result<()> {
        let Some(commit) = self.pending_commit.take() else { return Ok(()) };
        commit
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .map_err(TrainError::io(self.path))
    }

    pub fn restore(&self, state: &mut TrainingState) -> Result<()> {
        let create_error = |cause: &str| TrainError::Checkpoint {
            path: self.path.into(),
            cause: format!("{cause}; to start again, train without resuming"),
        };
        let bytes = std::fs::read(self.path).map_err(TrainError::io(self.path))?;
        let (container, header) =
            parse_checkpoint(&bytes).ok_or_else(|| create_error("this is not a whole checkpoint"))?;
        if header.identity.fingerprint != self.identity.fingerprint {
            return Err(create_error("this checkpoint is from a run with other data or settings"));
        } else if header.identity != self.identity {
            return Err(create_error(&format!(
                "this checkpoint was made with {}, and resuming with {} would give another model",
                header.identity.environment, self.identity.environment
            )));
        }
        let history = &header.record.history;
        state.best_network = (history.best_epoch != history.epochs.len()).then(|| state.network.clone());
        state.optimizer.step_count = header.step_count;
        state.record = header.record;
        restore_tensors(&container, state)
            .map_err(|_| create_error("this checkpoint's tensors do not match the network"))
    }
}

impl Drop for Checkpoint<'_> {
    /// A caller that deletes the checkpoint after an error must not race with its rename.
    fn drop(&mut self) {
        self.wait_for_commit().ok();
    }
}

fn list_weights<'a>(prefix: &str, network: &'a Network) -> impl Iterator<Item = TensorData<'a>> {
    network.parameters().iter().map(move |parameter| {
        TensorData::from_floats(
            format!("{prefix}.{}", parameter.name),
            parameter.shape.clone(),
            parameter.values(),
        )
    })
}

fn list_optimizer_state(optimizer: &Optimizer) -> impl Iterator<Item = TensorData<'_>> {
    optimizer.state_tensors().into_iter().map(|tensor| TensorData {
        name: format!("{OPTIMIZER_PREFIX}.{}", tensor.name),
        dtype: match tensor.element_type {
            ElementType::F32 => Dtype::F32,
            ElementType::U32 => Dtype::U32,
        },
        shape: tensor.shape,
        bytes: tensor.bytes.into(),
    })
}

fn parse_checkpoint(bytes: &[u8]) -> Option<(Container<'_>, Header)> {
    let container = Container::parse(bytes).ok()?;
    container.verify_checksum().ok()?;
    let header = serde_json::from_str(container.get_header().ok()?).ok()?;
    Some((container, header))
}

fn restore_tensors(container: &Container, state: &mut TrainingState) -> std::result::Result<(), FormatError> {
    let restore_tensor = |prefix: &str, name: &str, destination: &mut [u8]| {
        let source = container.get_bytes(&format!("{prefix}.{name}"))?;
        (source.len() == destination.len())
            .then(|| destination.copy_from_slice(source))
            .ok_or(FormatError::SizeMismatch)
    };
    let best_network = state.best_network.iter_mut().map(|network| (BEST_WEIGHTS_PREFIX, network));
    for (prefix, network) in best_network.chain([(WEIGHTS_PREFIX, &mut state.network)]) {
        for parameter in network.parameters_mut() {
            restore_tensor(
                prefix,
                &parameter.name.clone(),
                bytemuck::cast_slice_mut(parameter.values_mut()),
            )?;
        }
    }
    let mut tensors = state.optimizer.state_tensors_mut().into_iter();
    tensors.try_for_each(|tensor| restore_tensor(OPTIMIZER_PREFIX, &tensor.name, tensor.bytes))
}
