//! Opens one file with the reader for its format.

use std::fs::File;
use std::io::Cursor;
use std::path::PathBuf;

use super::input::Input;
use super::rows::Rows;
use super::signature::{self, Signature};
use super::{csv, json, lines};
use crate::error::{DataError, Result};
use crate::settings::{InputFormat, ReadSettings, SharedBytes};

/// A source that can be opened more than once, unless its path names a pipe.
pub(super) enum Origin {
    File(PathBuf),
    Memory { name: String, bytes: SharedBytes },
}

impl Origin {
    fn open(&self) -> Result<Input> {
        match self {
            Self::File(path) => {
                let name = path.display().to_string();
                let file = File::open(path).map_err(|cause| DataError::read(&name, cause))?;
                Ok(Input::new(name, file, !path.is_file()))
            }
            Self::Memory { name, bytes } => Ok(Input::new(name.clone(), Cursor::new(bytes.clone()), false)),
        }
    }
}

pub(super) fn open(origin: Origin, settings: &ReadSettings) -> Result<Rows> {
    let input = origin.open()?;
    let origin = Some(&origin).filter(|_| !input.is_interactive);
    open_input(input, origin, settings)
}

/// `origin` is given if `input` can be opened again.
pub(super) fn open_input(mut input: Input, origin: Option<&Origin>, settings: &ReadSettings) -> Result<Rows> {
    #[cfg(feature = "parquet")]
    if let Some(Origin::File(path)) = origin
        && Signature::detect(input.read_signature()?) == Signature::Parquet
    {
        let file = File::open(path).map_err(|cause| DataError::read(&input.name, cause))?;
        return super::parquet::open(input.name, file);
    }
    input = decompress(input)?;
    let name = input.name.clone();
    let cause = match Signature::detect(input.read_signature()?) {
        Signature::Text => return open_text(input, origin, settings),
        #[cfg(feature = "compression")]
        Signature::Tar => return super::archive::open_tar(input, settings),
        #[cfg(any(feature = "compression", feature = "excel"))]
        Signature::Zip | Signature::CompoundFile => {
            return open_container(&name, &input.into_bytes()?, settings);
        }
        #[cfg(feature = "parquet")]
        Signature::Parquet => return super::parquet::open_stream(input),
        Signature::Unsupported(format_name) => signature::describe_unsupported(format_name),
        Signature::UnsupportedCompression => "only gzip, zstd and zip are read: unpack it first".into(),
        _ => "it is compressed twice, or in a format that this build omits".into(),
    };
    Err(DataError::file(&name, cause))
}

#[cfg(feature = "compression")]
use super::compression::decompress;

#[cfg(not(feature = "compression"))]
fn decompress(input: Input) -> Result<Input> {
    Ok(input)
}

/// Opens a workbook, or the table in a zip archive.
#[cfg(any(feature = "compression", feature = "excel"))]
fn open_container(name: &str, bytes: &[u8], settings: &ReadSettings) -> Result<Rows> {
    #[cfg(feature = "compression")]
    if let Some(member) =
        super::archive::extract_table(bytes, settings).map_err(|cause| DataError::file(name, cause))?
    {
        let sheet = settings.sheet.clone().filter(|_| !member.is_selected_by_sheet);
        let origin = Origin::Memory { name: format!("{name}/{}", member.path), bytes: member.bytes.into() };
        return open(origin, &ReadSettings { sheet, ..settings.clone() });
    }
    #[cfg(feature = "excel")]
    return super::excel::open(name, bytes, settings);
    #[cfg(not(feature = "excel"))]
    Err(DataError::file(name, "this build omits workbooks"))
}

fn open_text(input: Input, origin: Option<&Origin>, settings: &ReadSettings) -> Result<Rows> {
    let (mut input, has_bom) = input.decode(settings.encoding.as_deref())?;
    let sample_length = input.read_sample()?;
    let sample = &input.buffered()[..sample_length];
    let extension = signature::get_extension(&input.name);
    let to_error = |cause| DataError::file(&input.name, cause);
    signature::check_is_text(sample).map_err(to_error)?;
    if sample.is_empty() && (signature::is_binary_table_extension(&extension) || extension == "zip") {
        return Err(to_error(format!("the file is empty, so it is not a valid .{extension} file").into()));
    }
    let format = match settings.input_format {
        Some(format) => Some(format),
        None if signature::is_json_extension(&extension) => Some(InputFormat::Json),
        None if settings.delimiter.is_some() || signature::is_csv_extension(&extension) => {
            Some(InputFormat::Csv)
        }
        None => json::is_json(sample).then_some(InputFormat::Json),
    };
    if settings.input_format.is_none() && format != Some(InputFormat::Json) {
        signature::check_is_not_markup(sample, &extension).map_err(to_error)?;
    }
    let mut rows = match format {
        Some(InputFormat::Lines) => lines::open_plain(input, sample_length, settings),
        Some(InputFormat::Json) => {
            let reopen = |origin: &Origin| decompress(origin.open()?)?.decode(settings.encoding.as_deref());
            json::open(input, origin.map(reopen).transpose()?.map(|(input, _)| input), settings)?
        }
        _ if settings.input_format.is_none()
            && settings.delimiter.is_none()
            && lines::is_fasttext(sample) =>
        {
            lines::open_fasttext(input, sample_length, settings)
        }
        _ => match csv::detect_layout(&input, sample_length, format.is_some(), settings).map_err(to_error)? {
            Some(layout) => csv::open(input, layout, settings)?,
            None => lines::open_plain(input, sample_length, settings),
        },
    };
    rows.properties.has_bom = has_bom;
    Ok(rows)
}
