//! `umapscope embed`.

use std::sync::Arc;
use std::time::Instant;

use super::args::Embed;
use super::outputs::{Output, Outputs};
use super::reliability::{MEASURES, Reliability};
use super::report::Report;
use super::terminal::Terminal;
use super::{plot, saved};
use crate::analysis::NeighborGraph;
use crate::analysis::reliability::PointScore;
use crate::engine::{Engine, RunEvent, RunOutcome, RunRequest};
use crate::features::{Features, RecipeConfig};
use crate::project::{Document, Map, OutputKind, Project, RunConfig, Settings};
use crate::table::Table;
use crate::table::read::TableSource;
use crate::table::write::{Export, ExportFormat};
use crate::umap::FitPlan;
use crate::umap::external::ExternalInputs;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result, catch_panic};
use crate::util::files::SourceFiles;
use crate::util::progress::{Monitor, Stage};
use crate::util::text::counted;

pub fn run(flags: &Embed) -> Result<()> {
    let started = Instant::now();
    let settings = flags.run.settings(Some(&flags.file))?;
    let mut outputs = check_outputs(flags, &settings)?;
    let terminal = Terminal::new();
    let engine = Engine::start(flags.run.device.means()?, settings.umap.clone(), Arc::new(|| ()))?;

    let Project { table, work } =
        Project::open(&TableSource::File(flags.file.clone()), &settings.reading, &terminal)?;
    let load_seconds = started.elapsed().as_secs_f64();
    table.notes.iter().for_each(|note| terminal.warn(note.clone()));
    flags.output.iter().try_for_each(|path| Export::check_room(&table, flags.contents.get(), path))?;
    let choices = settings.recipe.without(&settings.reading.drop).resolve(&table)?;
    let mut work = work.unwrap_or_else(|| {
        Document::new(&table, Arc::new(RunConfig::new(settings.umap.clone(), choices.clone())), None)
    });
    let labelled = work.labelled(&table);
    let setup = Arc::new(set_up(flags, &settings, choices, &work, &labelled, &terminal)?);
    let settings = Settings { recipe: setup.recipe.named(&table), given: setup.external.named(), ..settings };
    if let Some(name) = &flags.color {
        let measure =
            PointScore::from_name(name).filter(|measure| flags.reliability && MEASURES.contains(measure));
        work.view.coloured_by = Some(
            measure.map_or_else(|| labelled.find_field(name), |measure| Ok(work.measure_field(measure)))?,
        );
    }

    terminal.progress(Stage::Device, 0.0)?;
    let plan =
        FitPlan { params: settings.umap.clone(), external: setup.external.clone(), ..FitPlan::default() };
    engine.request(RunRequest { table: table.clone(), recipe: setup.recipe.clone(), plan, timeline: None });
    let (features, outcome) = follow(&engine, &terminal)?;

    if let Some(recall) = outcome.fit.recall {
        terminal.say(&crate::util::text::recall_sentence(recall));
    }
    let fit = &outcome.fit;
    let check =
        || Reliability::new(&NeighborGraph::new(features.clone(), fit), &fit.map, table.rows, &terminal);
    let checked = flags.reliability.then(|| catch_panic(check)).transpose().unwrap_or_else(|error| {
        outputs.fail(Error::Data(format!("the outputs lack the scores of --reliability: {error}")));
        None
    });
    if let Some(checked) = &checked {
        terminal.say(&format!("At {} neighbours: {}.", checked.scores.k, checked.scores.summary()));
    }
    let measures = checked.as_ref().map_or(&[][..], |checked| &checked.columns);
    let map = Map::fresh(setup.clone(), &features, fit);
    (work.subset, work.view.bounds) = (0, None);
    (work.subsets[0].config, work.subsets[0].map) = (setup, Some(map.clone()));

    // The project goes first: every other output can be made again from it.
    let saved =
        outputs.write(OutputKind::Project, |path| Project::save(path, &table, &work, None, &terminal));
    let mut losses = saved.map(|saved| saved.losses).unwrap_or_default();
    let exported = outputs.write(OutputKind::Map, |path| {
        Export {
            table: &labelled,
            map: &fit.map,
            mapped: &features.rows,
            selection: None,
            contents: flags.contents.get(),
            measures: &Vec::from_iter(measures.iter().cloned().chain(map.disconnected_column(table.rows)?)),
            features: &Vec::from_iter(map.config.recipe.features()),
        }
        .write(path, &terminal)
    });
    losses.extend(exported.as_ref().and_then(|exported| exported.loss.clone()));
    losses.dedup();
    losses.into_iter().for_each(|loss| outputs.fail(Error::Data(loss)));
    outputs.write(OutputKind::Figure, |path| {
        plot::write(path, flags, &labelled.with_more(measures.iter().cloned()), &work, &map, &terminal)
    });
    outputs.write(OutputKind::Neighbors, |path| {
        saved::neighbors(path, &table, &features.rows, &fit.neighbors.by_row(fit.params.n_neighbors))
    });
    outputs.write(OutputKind::Graph, |path| {
        saved::graph(path, &table, &features.rows, &fit.laid_out.graph.by_row(&fit.neighbors.order))
    });
    outputs.write(OutputKind::Network, |path| map.save_network(path, &table.sources));
    outputs.write(OutputKind::Settings, |path| settings.save(path, &table.sources));
    outputs.write(OutputKind::Report, |path| {
        Report {
            table: &table,
            settings: &settings,
            features: &features,
            outcome: &outcome,
            reliability: checked.map(|checked| checked.summary),
            warnings: terminal.warnings.take(),
            escaped_cells: exported.map_or(0, |exported| exported.escaped_cells),
            load_seconds,
            total_seconds: started.elapsed().as_secs_f64(),
        }
        .write(path)
    });
    let (rows, columns) =
        (counted(features.matrix.rows(), "row"), counted(features.matrix.columns(), "feature"));
    let (place, seconds) = (outcome.adapter.as_deref().unwrap_or("the CPU"), outcome.fit.timings.fit);
    let written = outputs.written();
    terminal.say(&format!("Embedded {rows} of {columns} on {place} in {seconds:.2} s, and wrote {written}."));
    outputs.finish()
}

fn check_outputs(flags: &Embed, settings: &Settings) -> Result<Outputs> {
    if flags.output.as_deref().map(ExportFormat::of).transpose()? == Some(ExportFormat::Npy)
        && flags.reliability
        && flags.report.is_none()
    {
        return Err(Error::Setting(
            "an .npy file has no room for --reliability; write a table, or add --report for the scores alone"
                .into(),
        ));
    }
    if flags.save_network.is_some() && !settings.umap.parametric {
        return Err(Error::Setting("--save-network needs --parametric".into()));
    }
    if flags.color.is_some() && flags.plot.is_none() && flags.project.is_none() {
        return Err(Error::Setting("--color needs --plot or --project".into()));
    }
    let data = SourceFiles::of(
        [&flags.file].into_iter().chain(&settings.reading.metadata).chain(settings.given.paths()),
    );
    let data_and_config = data.and(&SourceFiles::of(&flags.run.table.config));
    let named = [
        (OutputKind::Map, &flags.output),
        (OutputKind::Project, &flags.project),
        (OutputKind::Figure, &flags.plot),
        (OutputKind::Report, &flags.report),
        (OutputKind::Neighbors, &flags.save_neighbors),
        (OutputKind::Graph, &flags.save_graph),
        (OutputKind::Network, &flags.save_network),
        (OutputKind::Settings, &flags.save_config),
    ];
    let planned = named.into_iter().filter_map(|(kind, path)| {
        // --save-config alone may replace the settings that it started from.
        let sources = if kind == OutputKind::Settings { &data } else { &data_and_config };
        Some(Output { kind, path: path.clone()?, sources: sources.clone() })
    });
    Outputs::check(planned.collect(), flags.force)
}

/// `labelled` has the label columns, which can be a target too.
fn set_up(
    flags: &Embed,
    settings: &Settings,
    choices: RecipeConfig,
    work: &Document,
    labelled: &Table,
    terminal: &Terminal,
) -> Result<RunConfig> {
    // As with the other settings, a project's own count unless --config takes their place.
    let known = if flags.run.table.config.is_some() {
        ExternalInputs::default()
    } else {
        work.subsets[0].config.external.clone()
    };
    let given = settings.given.read(labelled, known.clone(), terminal)?;
    let mut setup = RunConfig { params: settings.umap.clone(), recipe: choices, external: known };
    let mut notes = flags.run.params.unused_warnings(&setup.params, given.target.is_some());
    notes.extend(setup.give(given, labelled, settings.keeps_target()));
    notes.extend(setup.external.target.iter().map(|target| target.sentence()));
    notes.into_iter().for_each(|note| terminal.warn(note));
    Ok(setup)
}

fn follow(engine: &Engine, terminal: &Terminal) -> Result<(Arc<Features>, Box<RunOutcome>)> {
    let mut features = None;
    loop {
        match engine.wait()?.1 {
            RunEvent::Progress(stage, fraction) => terminal.progress(stage, fraction)?,
            RunEvent::Warning(message) | RunEvent::Recovery(message) => terminal.warn(message),
            RunEvent::Features(prepared) => {
                // They come again if the CPU takes over from a failed GPU.
                if features.is_none() {
                    prepared.notes.iter().for_each(|note| terminal.warn(note.clone()));
                }
                features = Some(prepared);
            }
            RunEvent::Ended(outcome) => {
                let outcome = outcome?;
                return Ok((
                    features.ok_or_else(|| Error::Internal("a run ended without features".into()))?,
                    outcome,
                ));
            }
        }
    }
}
