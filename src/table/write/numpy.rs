//! Writes NumPy's .npy, and ZIP files of them: .npz and projects.

use std::io::{Seek, Write};

use npyz::{AutoSerialize, DType, WriterBuilder};
use zip::write::SimpleFileOptions;

use crate::util::error::{Error, Result};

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

pub struct Archive<W: Write + Seek>(zip::ZipWriter<W>);

impl<W: Write + Seek> Archive<W> {
    pub fn new(out: W) -> Self {
        Self(zip::ZipWriter::new(out))
    }

    pub fn add<T: AutoSerialize>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        write_array(self.start_entry(&format!("{name}.npy"))?, shape, values)
    }

    /// A byte string with no dimensions, as SciPy names a sparse format.
    pub fn add_word(&mut self, name: &str, word: &str) -> Result<()> {
        let entry = self.start_entry(&format!("{name}.npy"))?;
        let dtype = DType::Plain(format!("|S{}", word.len()).parse().map_err(failed)?);
        let mut writer =
            npyz::WriteOptions::<[u8]>::new().dtype(dtype).shape(&[]).writer(entry).begin_nd()?;
        writer.push(word.as_bytes())?;
        Ok(writer.finish()?)
    }

    pub fn finish(self) -> Result<()> {
        self.0.finish().map(drop).map_err(failed)
    }

    pub fn add_json(&mut self, name: &str, value: &impl serde::Serialize) -> Result<()> {
        let text = serde_json::to_vec_pretty(value).map_err(failed)?;
        self.0.start_file(name, SimpleFileOptions::default()).map_err(failed)?;
        Ok(self.0.write_all(&text)?)
    }

    /// Not compressed, so that it can be read in place.
    pub fn start_entry(&mut self, name: &str) -> Result<&mut zip::ZipWriter<W>> {
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored).large_file(true);
        self.0.start_file(name, options).map_err(failed)?;
        Ok(&mut self.0)
    }
}

fn failed(error: impl ToString) -> Error {
    Error::Data(error.to_string())
}
