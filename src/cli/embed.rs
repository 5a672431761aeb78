//! `umapscope embed`: makes a new map, and writes it.

use std::sync::Arc;
use std::time::Instant;

use super::args::EmbedFlags;
use super::terminal::Terminal;
use super::{finish, plot};
use crate::analysis::reliability::PointScore;
use crate::engine::Engine;
use crate::linalg::RowMap;
use crate::project::{OutputKind, Project, Settings};
use crate::table::read::TableSource;
use crate::table::write::{Export, ExportFormat};
use crate::util::error::{Error, Result, catch_panic};
use crate::util::files::SourceFiles;
use crate::util::progress::Monitor;
use crate::util::text::{counted, recall_sentence};
use crate::workflow::{
    self, FinishedRun, InputFiles, MapExport, Opened, Outputs, Reliability, Report, SCORES_OF_ONE_RUN,
    graph_files,
};

pub fn run(flags: &EmbedFlags) -> Result<()> {
    let started = Instant::now();
    let settings = flags.run.settings(Some(&flags.file))?;
    check_flags(flags, &settings)?;
    let mut outputs = check_outputs(flags, &settings)?;
    let terminal = Terminal::new();
    // The engine opens its device while the table is read.
    let engine = Engine::start(flags.run.device.options()?, settings.umap.clone(), Arc::new(|| ()))?;

    let Opened { table, mut document, .. } = open(flags, &settings, &terminal)?;
    let load_seconds = started.elapsed().as_secs_f64();
    let labelled = document.labelled(&table);
    flags.plot.choose_colours(
        &mut document,
        &labelled,
        if flags.reliability { &SCORES_OF_ONE_RUN } else { &[] },
    )?;

    let run = workflow::run_to_end(&engine, &table, document.config(), &terminal)?;
    let FinishedRun { map, features, outcome } = &run;
    let fit = &outcome.fit;
    if let Some(recall) = fit.recall() {
        terminal.say(&recall_sentence(recall));
    }
    let reliability = if flags.reliability { score(&run, table.rows, &mut outputs, &terminal) } else { None };
    let scores = reliability.as_ref().map_or(&[][..], |reliability| &reliability.columns);
    document.subsets[0].map = Some(map.clone());
    document.view.bounds = None;
    if flags.project.is_some() || flags.plot.path.is_some() {
        workflow::place_added_tables(
            &mut document,
            &table,
            map,
            engine.shared_gpu().wait().as_ref(),
            &terminal,
        )?;
    }

    // The project goes first: every other output can be made again from it.
    let saved = outputs.write(OutputKind::Project, |path| {
        Project::save(path, &table, &document, Some(&fit.search), None, &terminal)
    });
    let export =
        MapExport { table: &labelled, map, rows: &RowMap::All, scores, contents: flags.contents.get() };
    let exported = outputs.write(OutputKind::Map, |path| export.write(path, &terminal)).unwrap_or_default();
    let mut losses = saved.map(|saved| saved.losses).unwrap_or_default();
    losses.extend(exported.unreadable_columns_note);
    losses.dedup();
    for loss in losses {
        outputs.fail(Error::Data(loss));
    }
    outputs.write(OutputKind::Figure, |path| {
        let scored = labelled.with_extra_columns(
            SCORES_OF_ONE_RUN.map(PointScore::column_id).into_iter().zip(scores.iter().cloned()),
        );
        plot::write(path, &flags.plot, &document, &scored, map, &terminal)
    });
    outputs.write(OutputKind::Neighbors, |path| graph_files::write_neighbors(path, &table, &run));
    outputs.write(OutputKind::Graph, |path| graph_files::write_graph(path, &table, &run));
    outputs.write(OutputKind::Network, |path| map.save_network(path, &table.sources));
    outputs.write(OutputKind::Settings, |path| {
        workflow::settings_of(&map.config, &table, &settings.reading).save(path, &table.sources)
    });
    outputs.write(OutputKind::Report, |path| {
        let report = Report {
            table: &table,
            run: &run,
            reliability: reliability.as_ref(),
            warnings: terminal.warnings.take(),
            escaped_cells: exported.escaped_cells,
            load_seconds,
            total_seconds: started.elapsed().as_secs_f64(),
        };
        report.write(path)
    });
    terminal.say(&format!(
        "Embedded {} of {} on {} in {:.2} s, and wrote {}.",
        counted(features.matrix.rows(), "row"),
        counted(features.matrix.columns(), "feature"),
        outcome.adapter.as_deref().unwrap_or("the CPU"),
        fit.timings.fit,
        outputs.written()
    ));
    finish(outputs)
}

fn check_flags(flags: &EmbedFlags, settings: &Settings) -> Result<()> {
    let format = flags.output.as_deref().map(ExportFormat::of).transpose()?;
    let contradiction = if format == Some(ExportFormat::Npy) && flags.reliability && flags.report.is_none() {
        "an .npy file has no room for --reliability; write a table, or add --report for the scores alone"
    } else if flags.save_network.is_some() && !settings.umap.parametric {
        "--save-network needs --parametric"
    } else if flags.plot.color.is_some() && flags.plot.path.is_none() && flags.project.is_none() {
        "--color needs --plot or --project"
    } else {
        return Ok(());
    };
    Err(Error::Setting(contradiction.into()))
}

fn check_outputs(flags: &EmbedFlags, settings: &Settings) -> Result<Outputs> {
    let data = [&flags.file].into_iter().chain(&settings.reading.metadata).chain(settings.external.paths());
    let inputs =
        InputFiles { data: SourceFiles::of(data), settings: Vec::from_iter(flags.run.table.config.clone()) };
    let asked = [
        (OutputKind::Map, flags.output.as_ref()),
        (OutputKind::Project, flags.project.as_ref()),
        (OutputKind::Figure, flags.plot.path.as_ref()),
        (OutputKind::Report, flags.report.as_ref()),
        (OutputKind::Neighbors, flags.save_neighbors.as_ref()),
        (OutputKind::Graph, flags.save_graph.as_ref()),
        (OutputKind::Network, flags.save_network.as_ref()),
        (OutputKind::Settings, flags.save_config.as_ref()),
    ];
    Outputs::check(&asked, inputs, flags.force)
}

/// Opens the file, and prints every note about how it was read and will be mapped.
fn open(flags: &EmbedFlags, settings: &Settings, terminal: &Terminal) -> Result<Opened> {
    let source = TableSource::File(flags.file.clone());
    let opened = workflow::open(&source, settings, flags.run.table.saved_settings(), terminal)?;
    terminal.warn_of(&opened.table.notes);
    let opened = opened.without_problems()?;
    if let Some(path) = &flags.output {
        Export::check_memory(&opened.table, flags.contents.get(), path)?;
    }
    if opened.is_project {
        terminal.warn(format!(
            "{} is a project, and embed makes a new map of its table. `umapscope export` writes the map that it holds.",
            source.name()
        ));
    }
    let config = opened.document.config();
    terminal.warn_of(&flags.run.params.unused_warnings(&config.params, config.external.target.is_some()));
    if let Some(target) = &config.external.target {
        terminal.warn(target.note());
    }
    Ok(opened)
}

/// If scoring fails, the outputs are still written, without the scores.
fn score(
    run: &FinishedRun,
    table_rows: usize,
    outputs: &mut Outputs,
    terminal: &Terminal,
) -> Option<Reliability> {
    match catch_panic(|| Reliability::new(run, table_rows, terminal)) {
        Ok(reliability) => {
            terminal.say(&format!(
                "At {} neighbours: {}.",
                reliability.scores.k,
                reliability.scores.summary()
            ));
            Some(reliability)
        }
        Err(error) => {
            outputs.fail(Error::Data(format!("the outputs lack the scores of --reliability: {error}")));
            None
        }
    }
}
