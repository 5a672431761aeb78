//! How long the work behind the workbench's commands takes.

use std::time::Duration;

use super::{Times, Window, timed};
use crate::analysis::{Condition, Filter, Query};
use crate::app::command::{DocumentCommand, ViewCommand};
use crate::figure::PageOptions;
use crate::project::Project;
use crate::session::LabelEdit;
use crate::table::Field;
use crate::table::read::{ReadOptions, TableSource};
use crate::util::error::Result;
use crate::util::progress::Warnings;

pub fn time(window: &mut Window, times: &mut Times) -> Result<()> {
    let mut add = |what: &str, each: Vec<Duration>| times.push((what.into(), each));
    let each = [1, 2, 3].map(|row| {
        window.until(ViewCommand::FocusRow(Some(row)), |session| session.derived.nearest.current().is_some())
    });
    add("a click, to its neighbours", each.into());
    let name = |name: &str| DocumentCommand::EditLabels(None, LabelEdit::NameSelection(name.into()));
    let each =
        ["a", "b", "c"].map(|own| window.until(name(own), |session| !session.derived.colours.is_working()));
    add("naming a selection, to its colours", each.into());

    let brush = |high: f64| {
        let filter = Filter {
            field: Field::whole(crate::table::ColumnId::Source(0)),
            condition: Condition::Between([0.0, high]),
        };
        DocumentCommand::SetQuery(Query { filters: vec![filter], ..Query::default() })
    };
    let each = [1.0, 2.0, 3.0, 4.0, 5.0]
        .map(|high| window.until(brush(high), |session| !session.derived.query.is_working()));
    add("a brush moved, to its selection", each.into());
    window.app.apply(DocumentCommand::ClearSelection);
    let each = [0.3, 1.0, 3.0].map(|resolution| {
        window.until(DocumentCommand::Cluster { resolution, replaces: None }, |session| {
            session.cluster_search.resolution().is_none()
        })
    });
    add("Leiden clusters", each.into());

    let (session, folder, quiet) = (window.session()?, tempfile::tempdir()?, Warnings::default());
    let mut once = |what: &str, work: &dyn Fn() -> Result<()>| {
        let mut result = Ok(());
        add(what, vec![timed(|| result = work())]);
        result
    };
    let path = folder.path().join("work.umapscope");
    once("saving the project", &|| {
        Project::save(&path, session.tables.source(), &session.document, None, &quiet).map(drop)
    })?;
    once("opening it", &|| {
        Project::open(&TableSource::File(path.clone()), &ReadOptions::default(), &quiet).map(drop)
    })?;
    let figure = session.figure(PageOptions {
        title: session.name(),
        pixels: PageOptions::DEFAULT_PIXELS,
        is_dark: false,
    });
    once("a PNG of 2400 x 1800", &|| {
        figure
            .iter()
            .try_for_each(|figure| figure.write(&folder.path().join("map.png"), &Default::default(), &quiet))
    })
}
