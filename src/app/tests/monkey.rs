//! A thousand random commands, with no waiting between them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::analysis::Query;
use crate::analysis::reliability::PointScore;
use crate::session::derived::SweepGrid;
use crate::session::{LabelEdit, PinEdit};
use crate::table::external_inputs::ExternalInputSettings;
use crate::table::{Field, Role as ColumnRole};
use crate::umap::external::ExternalInputs;
use crate::umap::{Metric, Params};
use crate::util::choice::Choice;
use crate::util::random;

/// Its seed. Being set, it also tells the test that it has a process to itself.
const VARIABLE: &str = "UMAPSCOPE_MONKEY";
const ROUNDS: usize = 10;
const ROUND_COMMANDS: usize = 100;
/// Two have as many rows, so that a result for the other would fit.
const FILES: [&str; 5] = ["groups.csv", "twin.csv", "short.csv", "broken.csv", "kept.umapscope"];

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Monkey {
    window: Window,
    dice: crate::testing::TestRng,
    /// How many rounds ended with a map, which was compared with a direct run.
    maps_compared: usize,
}

impl Monkey {
    fn send(&mut self, command: impl Into<Command>) {
        self.window.harness.state_mut().queue(command);
        // As at the end of the frame whose widget gave it, before another table can come in.
        self.window.harness.state_mut().apply_commands();
        self.window.harness.step();
    }

    fn tuned(&mut self) -> Params {
        let (mut params, dice) = (self.window.session().params().clone(), &mut self.dice);
        match dice.below(9) {
            0..3 => params.min_dist = dice.below(100) as f64 / 100.0,
            3..6 => params.n_neighbors = 2 + dice.below(60),
            6 => params.metric = dice.pick(Metric::ALL),
            7 => params.n_components = 1 + dice.below(4),
            _ => {
                (params.densmap, params.parametric) =
                    dice.pick(&[(false, false), (true, false), (false, true)])
            }
        }
        params
    }

    fn command(&mut self) -> Command {
        match self.dice.below(48) {
            0..12 => DocumentCommand::SetParams(self.tuned()).into(),
            12..34 => self.document_command().into(),
            34..40 => self.view_command().into(),
            40..42 => {
                use PlaybackCommand::*;
                self.dice.pick(&[Stop, Stop, Stop, PlayOrPause, Seek(7.0), SkipToEnd]).into()
            }
            42..44 => AppCommand::OpenPath(self.any_file()).into(),
            44 => AppCommand::CancelLoad.into(),
            45 => self.one_of([AppCommand::ToggleRows, AppCommand::Find]).into(),
            _ => {
                let size = vec2(980.0 + self.dice.below(900) as f32, 560.0 + self.dice.below(600) as f32);
                self.window.harness.set_size(size);
                AppCommand::FitView.into()
            }
        }
    }

    fn one_of<T: Clone, const COUNT: usize>(&mut self, options: [T; COUNT]) -> T {
        options[self.dice.below(COUNT)].clone()
    }

    fn any_file(&mut self) -> PathBuf {
        self.window.path(self.dice.pick(&FILES))
    }

    fn any_row(&mut self) -> usize {
        self.dice.below(self.window.session().table().rows)
    }

    fn any_field(&mut self) -> Field {
        let table = self.window.session().table();
        table.field_at(self.dice.below(table.columns.len()))
    }

    fn document_command(&mut self) -> DocumentCommand {
        use DocumentCommand::*;
        let file = self.any_file();
        let row = self.any_row() as u32;
        let field = self.any_field();
        let variant = self.dice.below(3);
        let session = self.window.session();
        let last_labels = session.document.labels.len().checked_sub(1);
        match self.dice.below(24) {
            0..3 => Undo,
            3 => Redo,
            4 => Restart,
            5..8 => SelectRows((row / 2..=row).collect(), SetOperation::Replace),
            8 => Lasso(
                Pane::Main,
                vec![[-50.0, -50.0], [50.0, -50.0], [variant as f32, 50.0]],
                SetOperation::Replace,
            ),
            9 | 10 => DrillIn,
            11 => self.one_of([RemoveSubset, AdoptSweepCell(row as usize % 9)]),
            12 => EditLabels(last_labels, LabelEdit::NameSelection(format!("name {variant}"))),
            13 => EditLabels(last_labels, LabelEdit::RemoveColumn),
            14 => self.one_of([Cluster { resolution: 1.0, replaces: None }, CancelClusters, CopyToLabels]),
            15 => Pin,
            16 => EditPin(0, self.one_of([PinEdit::Adopt, PinEdit::Remove, PinEdit::Rename("x".into())])),
            17 => self.one_of([InvertSelection, ClearSelection]),
            18 => {
                let target = (variant > 0).then(|| session.table().field_name(field));
                SetExternalInputs(
                    ExternalInputSettings { target, ..Default::default() },
                    ExternalInputs::default(),
                )
            }
            19 => {
                let mut query =
                    Query { search: ["", "a", "1"][variant].into(), ..Query::clone(&session.document.query) };
                query.add_filter(field);
                SetQuery(query)
            }
            20 => {
                let mut recipe = session.recipe().clone();
                let index = self.dice.below(recipe.columns.len());
                recipe.columns[index].role = self.dice.pick(ColumnRole::ALL);
                SetRecipe(recipe)
            }
            21 => RemoveAddedTable(0),
            22 => AddRows(file),
            _ => DropColumns(vec![session.table().column(field.column).name.clone()]),
        }
    }

    fn view_command(&mut self) -> ViewCommand {
        use ViewCommand::*;
        let row = self.any_row();
        let field = self.any_field();
        let document = &self.window.session().document;
        let score = self.dice.pick(PointScore::ALL).field();
        self.one_of([
            ShowParentSubset,
            ShowSubset(1),
            ShowBeside(document.pins.len().checked_sub(1)),
            ShowSweep(Some(SweepGrid::default())),
            ShowSweep(None),
            ColourBy(Some(field)),
            ColourBy(Some(score)),
            ShowTears(!document.view.shows_tears),
            FocusRow(Some(row)),
            KeepSelectionToCompare,
        ])
    }

    fn step(&mut self) {
        let command = self.command();
        println!("{}", crate::util::text::truncate_line(&format!("{command:?}"), 100));
        self.send(command);
        self.answer_prompts();
        // Commands must meet the work in the background at all its stages.
        std::thread::sleep(Duration::from_millis(self.dice.pick(&[0, 0, 2, 20])));
        self.window.harness.step();
        let session = self.window.session();
        let rows = session.table().rows;
        assert!(session.frame().is_none_or(
            |picture| picture.len() == picture.rows.count(rows) && picture.rows == *session.rows()
        ));
        assert!(
            session.selection().mask().len() == rows
                && session.derived.colours.colouring().is_none_or(|own| own.colours.len() == rows)
        );
        if let Some(features) = &session.run().features {
            let own = session
                .run()
                .config
                .build_features(session.tables.source(), &crate::util::progress::Warnings::default());
            assert!(own.unwrap().matrix == features.matrix, "the run is of other data");
        }
    }

    fn answer_prompts(&mut self) {
        match &self.window.harness.state().prompt {
            Some(Prompt::Unsaved(next)) => self.send(AppCommand::DiscardThen(next.clone().into())),
            Some(Prompt::Recover(orphan)) => self.send(AppCommand::DiscardRecovery(orphan.clone())),
            _ if self.window.harness.state().failed_load.is_some() => self.send(AppCommand::CloseDialog),
            _ => {}
        }
    }

    /// All work must end, with the map that the settings give. Returns the bytes held once a table is open afresh.
    fn end_round(&mut self) -> usize {
        self.window.settle();
        self.answer_prompts();
        self.send(DocumentCommand::Restart);
        self.window.settle();
        let (session, quiet) = (self.window.session(), crate::util::progress::Warnings::default());
        let setup = session.document.config();
        let expected = setup.build_features(session.tables.source(), &quiet).and_then(|features| {
            let plan = crate::umap::FitPlan {
                params: setup.params.clone(),
                external: setup.external.clone(),
                ..Default::default()
            };
            crate::umap::Pipeline::for_rows(features.matrix, features.rows, None).fit(
                &plan,
                &mut crate::testing::LossRecorder::every(1000),
                &quiet,
            )
        });
        match (expected, &session.run().status) {
            (Ok(fit), RunStatus::Done { .. }) => {
                assert_eq!(*session.run().map().unwrap().positions, fit.map);
                self.maps_compared += 1;
            }
            // Random settings can be impossible, such as the haversine metric on six columns.
            (Err(expected), RunStatus::Failed(error)) => assert_eq!(error.to_string(), expected.to_string()),
            (expected, _) => panic!("the window's run did not end as a direct one did: {:?}", expected.err()),
        }
        let old_table = Arc::downgrade(session.tables.source());
        self.open_afresh();
        self.window.wait_for("the old table's release", |_| old_table.strong_count() == 0);
        LIVE_BYTES.load(Relaxed)
    }

    fn open_afresh(&mut self) {
        // What is drawn takes memory by the window's size, and by the notices on it.
        self.window.harness.set_size(vec2(1320.0, 840.0));
        self.window.harness.state_mut().notices = Notices::default();
        let umap = Params { n_epochs: Some(20), hidden_sizes: vec![4], ..Params::default() };
        let (source, settings) =
            (TableSource::File(self.window.path("groups.csv")), Settings { umap, ..Settings::default() });
        self.send(AppCommand::Load(Box::new(OpenRequest::new(source, settings))));
        self.answer_prompts();
        self.window.settle();
        self.answer_prompts();
        // The harness keeps what it has not drawn.
        self.window.harness.render().unwrap();
    }
}

#[test]
fn a_thousand_random_commands_end_with_no_deadlock_no_growth_and_no_stale_result() {
    // Other tests would disturb the count of bytes.
    let Ok(seed) = std::env::var(VARIABLE) else {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = alone
            .args(["--exact", std::thread::current().name().unwrap()])
            .env(VARIABLE, "1")
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && said.contains("1 passed"), "{said}");
    };
    let mut monkey = Monkey {
        window: Window::new(Backend::Cpu),
        dice: crate::testing::TestRng::new(random::hash(seed.parse().unwrap())),
        maps_compared: 0,
    };
    for (name, text) in [
        ("twin.csv", groups_csv(ROWS).replace('1', "7")),
        ("short.csv", groups_csv(77)),
        ("broken.csv", "a,b\n1,2,3,4\n\0\0".into()),
    ] {
        std::fs::write(monkey.window.path(name), text).unwrap();
    }
    monkey.open_afresh();
    let path = monkey.window.path("kept.umapscope");
    monkey.window.harness.state_mut().save_project(Some((path, crate::table::FileStamp::NONE)));
    monkey.window.settle();
    let mut held = Vec::new();
    for _ in 0..ROUNDS {
        (0..ROUND_COMMANDS).for_each(|_| monkey.step());
        held.push(monkey.end_round());
    }
    assert!(monkey.maps_compared >= ROUNDS / 2, "only {} rounds ended with a map", monkey.maps_compared);
    // The first rounds fill the caches of glyphs.
    let [early, late] = [&held[2..6], &held[6..]].map(|rounds| rounds.iter().min().unwrap());
    println!("bytes held: {held:?}");
    assert!(*late < early + 500_000, "{held:?}");
}
