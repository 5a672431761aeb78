//! `umapscope transform`.

use std::io::Write;
use std::time::Instant;

use serde_json::json;

use super::args::Transform;
use super::outputs::{Output, Outputs};
use super::terminal::Terminal;
use crate::gpu::{Device, Gpu};
use crate::project::{Model, OutputKind};
use crate::table::Table;
use crate::table::read::ReadOptions;
use crate::table::write::Export;
use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic};
use crate::util::progress::{Monitor, Stage};
use crate::util::text::counted;

pub fn run(flags: &Transform) -> Result<()> {
    let (started, means, reading) =
        (Instant::now(), flags.device.means()?, flags.reading.over(ReadOptions::default()));
    let sources = SourceFiles::of([&flags.project, &flags.file].into_iter().chain(&reading.metadata));
    let named = [(OutputKind::Map, Some(&flags.output)), (OutputKind::Report, flags.report.as_ref())];
    let planned = named
        .into_iter()
        .filter_map(|(kind, path)| Some(Output { kind, path: path?.clone(), sources: sources.clone() }));
    let mut outputs = Outputs::check(planned.collect(), false)?;

    let terminal = Terminal::new();
    let load = || -> Result<_> {
        let model = Model::open(&flags.project, &terminal)?;
        let table = model.read_rows(&flags.file, &reading, &terminal)?;
        Ok((model, table, started.elapsed().as_secs_f64()))
    };
    let (loaded, opened) = std::thread::scope(|scope| {
        let opening = scope.spawn(|| Device::open(means));
        (load(), opening.join().map_err(|_| Error::Internal("the device's thread stopped".into())))
    });
    let (model, table, load_seconds) = loaded?;
    // The places come from the project, so the export is as private as that, too.
    let table = Table { sources: sources.clone(), ..Table::clone(&table) };
    Export::check_room(&table, flags.contents.get(), &flags.output)?;
    table.notes.iter().for_each(|note| terminal.warn(note.clone()));

    let attempt = |gpu: Option<&Gpu>| {
        terminal.progress(Stage::Device, 0.0)?;
        gpu.into_iter().try_for_each(|gpu| model.compile(gpu))?;
        let ready_seconds = started.elapsed().as_secs_f64();
        Ok((model.place(&table, gpu, &terminal)?, gpu.map(|gpu| gpu.name.clone()), ready_seconds))
    };
    let (placed, adapter, ready_seconds) = opened?.run(|message| terminal.warn(message), attempt)?;
    placed.notes.iter().cloned().chain(placed.far_warning()).for_each(|note| terminal.warn(note));
    let exported =
        outputs.write(OutputKind::Map, |path| placed.export(&table, path, flags.contents.get(), &terminal));
    let exported = exported.unwrap_or_default();
    if let Some(loss) = exported.loss {
        outputs.fail(Error::Data(loss));
    }

    outputs.write(OutputKind::Report, |path| {
        let report = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "rows": table.rows,
            "placed_rows": placed.positions.rows(),
            "far_rows": placed.far,
            "adapter": adapter,
            "backend": if adapter.is_some() { "gpu" } else { "cpu" },
            "escaped_cells": exported.escaped_cells,
            "warnings": terminal.warnings.take(),
            "seconds": {
                "load": load_seconds,
                "device": ready_seconds - load_seconds,
                "place": placed.seconds,
                "total": started.elapsed().as_secs_f64(),
            },
        });
        atomic::replace(path, &sources, |out| Ok(writeln!(out, "{report:#}")?))
    });
    let (rows, place) = (counted(placed.positions.rows(), "row"), adapter.as_deref().unwrap_or("the CPU"));
    terminal.say(&format!(
        "Placed {rows} on {place} in {:.2} s, and wrote {}.",
        placed.seconds,
        outputs.written()
    ));
    outputs.finish()
}
