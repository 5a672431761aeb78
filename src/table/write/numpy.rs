//! Writes NumPy's .npy arrays, and the ZIP files that hold them: .npz files and projects.

use std::collections::HashSet;
use std::io::{Seek, Write};

use npyz::{AutoSerialize, DType, WriterBuilder};
use zip::write::SimpleFileOptions;

use crate::util::error::{Error, Result};

/// Writes `values`, in row-major order, as a .npy array of `shape`.
pub fn write_array<T: AutoSerialize>(
    out: impl Write,
    shape: &[usize],
    values: impl IntoIterator<Item = T>,
) -> Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    let mut writer = npyz::WriteOptions::new()
        .default_dtype()
        .shape(&shape)
        .writer(std::io::BufWriter::new(out))
        .begin_nd()?;
    writer.extend(values)?;
    Ok(writer.finish()?)
}

/// Writes a ZIP file of arrays and JSON. The file is complete only after `finish`.
pub struct ArchiveWriter<W: Write + Seek> {
    zip: zip::ZipWriter<W>,
    /// The names that were given to `start_entry`.
    started: HashSet<String>,
}

impl<W: Write + Seek> ArchiveWriter<W> {
    pub fn new(out: W) -> Self {
        Self { zip: zip::ZipWriter::new(out), started: HashSet::new() }
    }

    /// Whether an uncompressed entry of this name has been written.
    pub fn has(&self, name: &str) -> bool {
        self.started.contains(name)
    }

    /// Adds `values`, in row-major order, as the entry `name.npy`.
    pub fn add_array<T: AutoSerialize>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        write_array(self.start_entry(&format!("{name}.npy"))?, shape, values)
    }

    /// Adds `text` as a byte string with no dimensions, which is how SciPy records a sparse matrix's format.
    pub fn add_byte_string(&mut self, name: &str, text: &str) -> Result<()> {
        let entry = self.start_entry(&format!("{name}.npy"))?;
        let dtype = DType::Plain(format!("|S{}", text.len()).parse().map_err(data_error)?);
        let mut writer =
            npyz::WriteOptions::<[u8]>::new().dtype(dtype).shape(&[]).writer(entry).begin_nd()?;
        writer.push(text.as_bytes())?;
        Ok(writer.finish()?)
    }

    pub fn finish(self) -> Result<()> {
        self.zip.finish().map(drop).map_err(data_error)
    }

    /// Adds `value` as JSON. `name` includes the extension.
    pub fn add_json(&mut self, name: &str, value: &impl serde::Serialize) -> Result<()> {
        let text = serde_json::to_vec_pretty(value).map_err(data_error)?;
        self.zip.start_file(name, SimpleFileOptions::default()).map_err(data_error)?;
        Ok(self.zip.write_all(&text)?)
    }

    /// Starts an entry and returns its writer. The entry is not compressed, so that parts of it can be read in place.
    pub fn start_entry(&mut self, name: &str) -> Result<&mut zip::ZipWriter<W>> {
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored).large_file(true);
        self.zip.start_file(name, options).map_err(data_error)?;
        self.started.insert(name.into());
        Ok(&mut self.zip)
    }
}

fn data_error(error: impl ToString) -> Error {
    Error::Data(error.to_string())
}
