//! `embed --report`. Its keys are a promise: add to them, but never rename or remove one.

use std::io::Write;
use std::path::Path;

use serde_json::json;

use crate::engine::RunOutcome;
use crate::features::Features;
use crate::project::Settings;
use crate::table::Table;
use crate::util::error::Result;
use crate::util::files::atomic;

pub struct Report<'a> {
    pub table: &'a Table,
    pub settings: &'a Settings,
    pub features: &'a Features,
    pub outcome: &'a RunOutcome,
    pub reliability: Option<serde_json::Value>,
    pub warnings: Vec<String>,
    pub escaped_cells: usize,
    pub load_seconds: f64,
    pub total_seconds: f64,
}

impl Report<'_> {
    pub fn write(&self, path: &Path) -> Result<()> {
        let (outcome, recipe, timings) = (self.outcome, &self.settings.recipe, self.outcome.fit.timings);
        let report = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "rows": self.table.rows,
            "embedded_rows": self.features.matrix.rows(),
            "features": self.features.matrix.columns(),
            "settings": outcome.fit.params,
            "reading": self.table.reading,
            "recipe": { "scale": recipe.scale, "missing": recipe.missing, "pca": recipe.pca, "features": self.features.recipe.features },
            "adapter": outcome.adapter,
            "backend": if outcome.adapter.is_some() { "gpu" } else { "cpu" },
            "gpu_peak_mb": outcome.gpu_peak_bytes.map(|bytes| bytes.div_ceil(1_000_000)),
            "knn": if self.settings.given.neighbors.is_some() { "given" } else if outcome.fit.recall.is_some() { "approximate" } else { "exact" },
            "knn_recall": outcome.fit.recall,
            "given": self.settings.given,
            "disconnected_rows": *outcome.fit.disconnected,
            "reliability": self.reliability,
            "escaped_cells": self.escaped_cells,
            "warnings": self.warnings,
            "seconds": {
                "load": self.load_seconds + outcome.features_seconds,
                "device": outcome.device_seconds,
                "neighbors": timings.neighbors,
                "graph": timings.graph,
                "init": timings.init,
                "layout": timings.layout,
                "fit": timings.fit,
                "total": self.total_seconds,
            },
        });
        atomic::replace(path, &self.table.sources, |out| Ok(writeln!(out, "{report:#}")?))
    }
}
