//! Writes NumPy's .npy and .npz.

use std::io::{Seek, Write};

use npyz::{AutoSerialize, DType, WriterBuilder};
use zip::write::SimpleFileOptions;

use crate::error::{Error, Result};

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
        self.start(name)?;
        write_array(&mut self.0, shape, values)
    }

    /// A byte string with no dimensions, as SciPy names a sparse format.
    pub fn add_word(&mut self, name: &str, word: &str) -> Result<()> {
        self.start(name)?;
        let dtype = DType::Plain(format!("|S{}", word.len()).parse().map_err(failed)?);
        let mut writer =
            npyz::WriteOptions::<[u8]>::new().dtype(dtype).shape(&[]).writer(&mut self.0).begin_nd()?;
        writer.push(word.as_bytes())?;
        Ok(writer.finish()?)
    }

    pub fn finish(self) -> Result<()> {
        self.0.finish().map(drop).map_err(failed)
    }

    fn start(&mut self, name: &str) -> Result<()> {
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored).large_file(true);
        self.0.start_file(format!("{name}.npy"), options).map_err(failed)
    }
}

fn failed(error: impl ToString) -> Error {
    Error::Data(error.to_string())
}
