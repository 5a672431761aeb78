//! Times the commands that explore a finished map, then saving it, opening it and writing a figure.

use std::time::Instant;

use super::{Measurements, OffscreenWindow};
use crate::analysis::clusters::Granularity;
use crate::analysis::{Condition, Filter, Query};
use crate::app::command::{AppCommand, DocumentCommand, ViewCommand};
use crate::app::panels::BottomTab;
use crate::figure::{PageOptions, PagePreset};
use crate::project::Project;
use crate::session::{LabelEdit, RowList, Session};
use crate::table::read::{ReadOptions, TableSource};
use crate::table::{ColumnId, Field};
use crate::util::error::Result;
use crate::util::progress::Warnings;

pub fn time(window: &mut OffscreenWindow, times: &mut Measurements) -> Result<()> {
    let durations = [1, 2, 3].map(|row| {
        window.apply_and_wait(ViewCommand::FocusRow(Some(row)), |session| {
            session.derived.nearest.current().is_some()
        })
    });
    times.push(("a click, to its neighbours".into(), durations.into()));

    let durations = ["a", "b", "c"].map(|name| {
        let command = DocumentCommand::EditLabels(None, LabelEdit::NameSelection(name.into()));
        window.apply_and_wait(command, |session| !session.derived.colours.is_working())
    });
    times.push(("naming a selection, to its colours".into(), durations.into()));

    // Dragging over a histogram sets a filter like this one.
    let durations = [1.0, 2.0, 3.0, 4.0, 5.0].map(|high| {
        let filter =
            Filter { field: Field::whole(ColumnId::Source(0)), condition: Condition::Between([0.0, high]) };
        let command = DocumentCommand::SetQuery(Query { filters: vec![filter], ..Query::default() });
        window.apply_and_wait(command, |session| !session.derived.query.is_working())
    });
    times.push(("a brush moved, to its selection".into(), durations.into()));

    window.app.apply(DocumentCommand::ClearSelection);
    let durations = [0.3, 1.0, 3.0].map(|resolution| {
        let command =
            DocumentCommand::Cluster { granularity: Granularity::Resolution(resolution), replaces: None };
        window.apply_and_wait(command, |session| session.cluster_search.granularity().is_none())
    });
    times.push(("Leiden clusters".into(), durations.into()));

    time_tables(window, times);
    time_files(window.session()?, times)
}

/// Times the Groups tab for 40 clusters, and the lists of rows worth a look.
fn time_tables(window: &mut OffscreenWindow, times: &mut Measurements) {
    let command = DocumentCommand::Cluster { granularity: Granularity::Count(40), replaces: None };
    let duration = window.apply_and_wait(command, |session| session.cluster_search.granularity().is_none());
    times.push(("40 named clusters".into(), vec![duration]));
    let duration = window.apply_and_wait(AppCommand::ShowTab(BottomTab::Groups), |session| {
        session.derived.groups.details().is_some()
    });
    times.push(("Groups, for those 40".into(), vec![duration]));
    let duration = window.apply_and_wait(AppCommand::ListRows(RowList::Outliers), |session| {
        session.derived.row_scores.distances().is_some()
    });
    times.push(("outliers and near-duplicates".into(), vec![duration]));
    let clusters = window.session().ok().and_then(|session| session.document.view.named_by);
    let duration = window.apply_and_wait(ViewCommand::CheckLabelsOf(clusters), |session| {
        session.derived.row_scores.label_check().is_some()
    });
    times.push(("likely wrong labels".into(), vec![duration]));
    window.app.queue(ViewCommand::CheckLabelsOf(None));
    window.app.queue(AppCommand::ShowTab(BottomTab::Timeline));
}

fn time_files(session: &Session, times: &mut Measurements) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let warnings = Warnings::default();
    let mut time_once = |name: &str, action: &dyn Fn() -> Result<()>| -> Result<()> {
        let started = Instant::now();
        action()?;
        times.push((name.into(), vec![started.elapsed()]));
        Ok(())
    };
    let path = folder.path().join("work.umapscope");
    time_once("saving the project", &|| {
        Project::save(
            &path,
            session.tables.source(),
            &session.document,
            session.runner.kept_search.for_saving().as_deref(),
            None,
            &warnings,
        )
        .map(drop)
    })?;
    time_once("opening it", &|| {
        drop(crate::project::search_in(&path));
        Project::open(&TableSource::File(path.clone()), &ReadOptions::default(), &warnings).map(drop)
    })?;
    let page = PageOptions::new(session.name(), PagePreset::Screen);
    let figure = session.figure(page);
    time_once("a PNG of 2400 x 1800", &|| match &figure {
        Some(figure) => figure.write(&folder.path().join("map.png"), &Default::default(), &warnings),
        None => Ok(()),
    })
}
