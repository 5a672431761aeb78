//! Stands in for the models in a build without the `models` feature. None of these types has a value.

use std::convert::Infallible;

use crate::linalg::Matrix;
use crate::util::error::{Error, Result};
use crate::util::progress::Monitor;

fn no_models() -> Error {
    Error::Setting("this build has no pretrained models; build umapscope with its `models` feature".into())
}

pub fn is_available(_name: &str, _revision: Option<&str>) -> bool {
    false
}

pub struct Download(Infallible);

impl Download {
    pub fn plan(_name: &str, _revision: Option<&str>) -> Result<Self> {
        Err(no_models())
    }

    pub fn bytes(&self) -> u64 {
        match self.0 {}
    }

    pub fn run(&self, _monitor: &dyn Monitor) -> Result<()> {
        match self.0 {}
    }
}

pub struct TextModel(Infallible);

impl TextModel {
    pub fn open(_name: &str, _revision: Option<&str>) -> Result<Self> {
        Err(no_models())
    }

    pub fn revision(&self) -> &str {
        match self.0 {}
    }

    pub fn width(&self) -> usize {
        match self.0 {}
    }

    pub fn embed(&self, _texts: &[&str]) -> Result<Matrix> {
        match self.0 {}
    }
}

pub struct ImageModel(Infallible);

impl ImageModel {
    pub fn open(_name: &str, _revision: Option<&str>) -> Result<Self> {
        Err(no_models())
    }

    pub fn revision(&self) -> &str {
        match self.0 {}
    }

    pub fn width(&self) -> usize {
        match self.0 {}
    }

    pub fn embed(&self, _picture: &image::DynamicImage) -> Result<Vec<f32>> {
        match self.0 {}
    }
}
