//! Reads and writes whole models.

use std::io::{self, Write};

use reelsense_nn::{Network, SharedBytes};

use super::container::{Container, TensorData, write_container};
use super::error::FormatError;
use super::header::{FORMAT_VERSION, Header, VersionHeader};
use super::header_v1;
use super::parameters::{read_parameter, write_parameter};
use crate::head::HeadConfig;
use crate::parts::{ModelParts, build_architecture};
use crate::tokenizer::{Tokenizer, Vocabulary};

const VOCABULARY_TENSOR: &str = "vocabulary";

/// Writes a model file in the current format. Equal models give equal bytes.
pub fn write_model(parts: &ModelParts, output: &mut (dyn Write + Send)) -> io::Result<()> {
    let header = Header {
        format_version: FORMAT_VERSION,
        tokenizer: *parts.tokenizer.config(),
        english_only: parts.english_only,
        nodes: parts.network.architecture().nodes.clone(),
        heads: parts.heads.clone(),
        provenance: parts.provenance.clone(),
    };
    let words = parts.tokenizer.vocabulary().lines().as_bytes();
    let mut tensors = vec![TensorData::from_bytes(VOCABULARY_TENSOR, words.into())];
    for parameter in parts.network.parameters() {
        write_parameter(parameter, &mut tensors);
    }
    let header = serde_json::to_string(&header).expect("the header has string keys");
    write_container(output, header, tensors)
}

/// Opens a model file of any released format.
pub fn read_model(file: &SharedBytes) -> Result<ModelParts, FormatError> {
    let container = Container::parse((**file).as_ref())?;
    let Header { format_version, tokenizer, english_only, nodes, heads, provenance } =
        read_header(&container)?;
    check_heads(&heads)?;
    let words = str::from_utf8(container.get_bytes(VOCABULARY_TENSOR)?).map_err(FormatError::corrupt)?;
    let tokenizer = Tokenizer::new(tokenizer, Vocabulary::from_lines(words.into()));
    let mut network =
        Network::new(build_architecture(nodes, &heads, &tokenizer)).map_err(FormatError::corrupt)?;
    for parameter in network.parameters_mut() {
        read_parameter(parameter, &container, file)?;
    }
    Ok(ModelParts { tokenizer, english_only, network, heads, provenance, format_version })
}

fn read_header(container: &Container) -> Result<Header, FormatError> {
    let json = container.get_header()?;
    let VersionHeader { format_version } = serde_json::from_str(json).map_err(FormatError::corrupt)?;
    match format_version {
        0 => Err(FormatError::corrupt("its format version is 0")),
        1 => header_v1::migrate_header(json).map_err(FormatError::corrupt),
        FORMAT_VERSION => {
            container.verify_checksum()?;
            serde_json::from_str(json).map_err(FormatError::corrupt)
        }
        found => Err(FormatError::NewerVersion { found, supported: FORMAT_VERSION }),
    }
}

fn check_heads(heads: &[HeadConfig]) -> Result<(), FormatError> {
    if heads.is_empty() {
        return Err(FormatError::corrupt("it has no head"));
    }
    for HeadConfig { name, labels, outputs, calibration, thresholds, no_opinion, .. } in heads {
        if let Some(thresholds) = thresholds.as_ref().filter(|thresholds| thresholds.len() != labels.len()) {
            let cause = format!("there are {} thresholds, expected {}", thresholds.len(), labels.len());
            return Err(FormatError::corrupt(format!("head {name:?}: {cause}")));
        }
        if calibration.weights.len() != outputs.len() {
            let cause =
                format!("calibration has {} weights, expected {}", calibration.weights.len(), outputs.len());
            return Err(FormatError::corrupt(format!("head {name:?}: {cause}")));
        }
        if no_opinion.as_ref().is_some_and(|rule| rule.resolve(heads).is_none()) {
            return Err(FormatError::corrupt(format!(
                "head {name:?}: no_opinion names an unknown head or label"
            )));
        }
    }
    Ok(())
}
