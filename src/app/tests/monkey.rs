//! A monkey test: a thousand random commands, sent without waiting for the background work of those before.
//!
//! After each command, what is on show must belong to the open table. After each round of a hundred, all work must
//! end, the map must equal that of a direct run, and the memory in use must not have grown.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::analysis::Query;
use crate::analysis::clusters::Granularity;
use crate::analysis::reliability::PointScore;
use crate::analysis::row_scores::RowScore;
use crate::app::panels::BottomTab;
use crate::figure::Split;
use crate::session::RowList;
use crate::session::derived::SweepGrid;
use crate::session::{LabelEdit, OpenRequest, PinEdit, PlaybackCommand, ViewCommand};
use crate::table::external_inputs::ExternalInputSettings;
use crate::table::{Field, FileStamp, Role as ColumnRole};
use crate::testing::{LossRecorder, TestRng};
use crate::umap::external::ExternalInputs;
use crate::umap::{FitPlan, Metric, Pipeline};
use crate::util::choice::Choice;
use crate::util::random;
use crate::util::text::truncate_line;

/// The environment variable that holds the seed. If it is set, the test takes it that it has a process to itself.
const SEED_VARIABLE: &str = "UMAPSCOPE_MONKEY";
const ROUNDS: usize = 10;
const COMMANDS_PER_ROUND: usize = 100;
/// The first two files have the same number of rows, so that a stale result of one would fit the other.
const FILES: [&str; 5] = ["groups.csv", "twin.csv", "short.csv", "broken.csv", "kept.umapscope"];

/// The bytes that the process has allocated and not yet freed.
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The bytes of an allocation that count as in use. The gemm crate gives each thread a buffer of the size of the L2
/// cache at the thread's first large product, which may come in any round. Those buffers, known by their
/// alignment and size, are not growth.
fn counted_bytes(layout: Layout) -> usize {
    if layout.align() == 128 && layout.size() >= 1 << 16 { 0 } else { layout.size() }
}

struct CountingAllocator;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(counted_bytes(layout), Relaxed);
        // SAFETY: the caller keeps the contract of `GlobalAlloc::alloc`, which is also that of `System`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(counted_bytes(layout), Relaxed);
        // SAFETY: the caller passes a block that `alloc` got from `System`, with the same layout.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

struct Monkey {
    window: Window,
    rng: TestRng,
    /// How many rounds ended with a map, which was compared with a direct run.
    maps_compared: usize,
}

impl Monkey {
    fn send(&mut self, command: impl Into<Command>) {
        self.window.harness.state_mut().queue(command);
        // A widget's command is applied at the end of its frame, before another table can finish loading.
        self.window.harness.state_mut().apply_commands();
        self.window.harness.step();
    }

    /// The current parameters, with one changed at random.
    fn changed_params(&mut self) -> Params {
        let mut params = self.window.session().params().clone();
        let rng = &mut self.rng;
        match rng.below(9) {
            0..3 => params.min_dist = rng.below(100) as f64 / 100.0,
            3..6 => params.n_neighbors = 2 + rng.below(60),
            6 => params.metric = rng.pick(Metric::ALL),
            7 => params.n_components = 1 + rng.below(4),
            _ => {
                (params.densmap, params.parametric) =
                    rng.pick(&[(false, false), (true, false), (false, true)])
            }
        }
        params
    }

    fn command(&mut self) -> Command {
        match self.rng.below(54) {
            0..12 => DocumentCommand::SetParams(self.changed_params()).into(),
            12..34 => self.document_command().into(),
            34..40 => self.view_command().into(),
            40..42 => {
                use PlaybackCommand::*;
                self.rng.pick(&[Stop, Stop, Stop, PlayOrPause, Seek(7.0), SkipToEnd]).into()
            }
            42..44 => AppCommand::OpenPath(self.any_file()).into(),
            44 => AppCommand::CancelLoad.into(),
            45..52 => self.table_command().into(),
            _ => {
                let size = vec2(980.0 + self.rng.below(900) as f32, 560.0 + self.rng.below(600) as f32);
                self.window.harness.set_size(size);
                AppCommand::FitView.into()
            }
        }
    }

    fn table_command(&mut self) -> AppCommand {
        use RowList::*;
        let list = self.rng.pick(&[Plain, Outliers, NearDuplicates, WrongLabels, Trust, Added(0)]);
        self.one_of([
            AppCommand::ListRows(list),
            AppCommand::ToggleTab(BottomTab::Groups),
            AppCommand::CopyGroups,
            AppCommand::Find,
        ])
    }

    fn one_of<T: Clone, const COUNT: usize>(&mut self, options: [T; COUNT]) -> T {
        options[self.rng.below(COUNT)].clone()
    }

    fn any_file(&mut self) -> PathBuf {
        self.window.path(self.rng.pick(&FILES))
    }

    fn any_row(&mut self) -> usize {
        self.rng.below(self.window.session().table().rows)
    }

    fn any_field(&mut self) -> Field {
        let table = self.window.session().table();
        table.field_at(self.rng.below(table.columns.len()))
    }

    fn document_command(&mut self) -> DocumentCommand {
        use DocumentCommand::*;
        let file = self.any_file();
        let row = self.any_row() as u32;
        let field = self.any_field();
        let variant = self.rng.below(3);
        let session = self.window.session();
        let last_label_column = session.document.labels.len().checked_sub(1);
        match self.rng.below(24) {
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
            12 => EditLabels(last_label_column, LabelEdit::NameSelection(format!("name {variant}"))),
            13 => EditLabels(last_label_column, LabelEdit::RemoveColumn),
            14 => self.one_of([
                Cluster { granularity: Granularity::DEFAULT, replaces: None },
                Cluster { granularity: Granularity::Count(1 + variant), replaces: last_label_column },
                CancelClusters,
                CopyToLabels,
                FoldLabels { finer: 1, into: 0 },
                AcceptSuggestedLabels(vec![row]),
            ]),
            15 => Pin,
            16 => EditPin(0, self.one_of([PinEdit::Adopt, PinEdit::Remove, PinEdit::Rename("x".into())])),
            17 => self.one_of([
                InvertSelection,
                ClearSelection,
                SelectAddedRows(0, vec![0, 1], SetOperation::Replace),
            ]),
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
                let index = self.rng.below(recipe.columns.len());
                recipe.columns[index].role = self.rng.pick(ColumnRole::ALL);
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
        let score = self.rng.pick(PointScore::ALL).field();
        let row_score = self.rng.pick(RowScore::ALL).field();
        self.one_of([
            ShowParentSubset,
            ShowSubset(1),
            ShowBeside(document.pins.len().checked_sub(1)),
            ShowSweep(Some(SweepGrid::default())),
            ShowSweep(None),
            ColourBy(Some(field)),
            ColourBy(Some(score)),
            ColourBy(Some(row_score)),
            GroupBy(Some(field)),
            SetOutcome(Some(field)),
            CheckLabelsOf(Some(field)),
            SplitMap(Some(Split::ByValues(field))),
            SplitMap(Some(Split::ByColours(vec![field, score]))),
            SplitMap(None),
            ShowTears(!document.view.shows_tears),
            FocusRow(Some(row)),
            KeepSelectionToCompare,
        ])
    }

    /// Sends one random command, and checks that nothing on show belongs to another table or subset.
    fn step(&mut self) {
        let command = self.command();
        println!("{}", truncate_line(&format!("{command:?}"), 100));
        self.send(command);
        self.answer_prompts();
        // Random pauses let commands interrupt background work at any of its stages.
        std::thread::sleep(Duration::from_millis(self.rng.pick(&[0, 0, 2, 20])));
        self.window.harness.step();
        let session = self.window.session();
        let rows = session.table().rows;
        if let Some(frame) = session.frame() {
            assert_eq!(frame.len(), frame.rows.count(rows));
            assert_eq!(frame.rows, *session.rows());
        }
        assert_eq!(session.selection().mask().len(), rows);
        if let Some(colouring) = session.derived.colours.colouring() {
            assert_eq!(colouring.colours.len(), rows);
        }
        if let Some(features) = &session.run().features {
            let expected = session.run().config.build_features(session.tables.source(), &Warnings::default());
            assert!(expected.unwrap().matrix == features.matrix, "the run is of other data");
        }
    }

    /// Discards whatever work a prompt asks about, and closes the dialog of a failed load.
    fn answer_prompts(&mut self) {
        match &self.window.harness.state().prompt {
            Some(Prompt::Unsaved(next)) => self.send(AppCommand::DiscardThen(next.clone().into())),
            Some(Prompt::Recover(recovery)) => self.send(AppCommand::DiscardRecovery(recovery.clone())),
            _ if self.window.harness.state().failed_load.is_some() => self.send(AppCommand::CloseDialog),
            _ => {}
        }
    }

    /// Checks that all work ends, with the map that the settings give. Then opens a table afresh, and returns the bytes
    /// in use.
    fn end_round(&mut self) -> usize {
        self.window.settle();
        self.answer_prompts();
        self.send(DocumentCommand::Restart);
        self.window.settle();
        let session = self.window.session();
        let config = session.document.config();
        let warnings = Warnings::default();
        let expected = config.build_features(session.tables.source(), &warnings).and_then(|features| {
            let plan = FitPlan {
                params: config.params.clone(),
                external: config.external.clone(),
                ..Default::default()
            };
            Pipeline::for_rows(features.matrix, features.rows, None).fit(
                &plan,
                &mut LossRecorder::every(1000),
                &warnings,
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
        // The memory that drawing takes depends on the window's size and on its notices.
        self.window.harness.set_size(WINDOW_SIZE);
        self.window.harness.state_mut().notices = Notices::default();
        let umap = Params { n_epochs: Some(20), hidden_sizes: vec![4], ..Params::default() };
        let source = TableSource::File(self.window.path("groups.csv"));
        let settings = Settings { umap, ..Settings::default() };
        self.send(AppCommand::Load(Box::new(OpenRequest::new(source, settings))));
        self.answer_prompts();
        self.window.settle();
        self.answer_prompts();
        // The harness keeps texture updates in memory until it has rendered them.
        self.window.harness.render().unwrap();
    }
}

#[test]
fn a_thousand_random_commands_end_with_no_deadlock_no_growth_and_no_stale_result() {
    // Other tests would disturb the count of bytes, so the test runs itself again in a process of its own.
    let Ok(seed) = std::env::var(SEED_VARIABLE) else {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output = child
            .args(["--exact", std::thread::current().name().unwrap()])
            .env(SEED_VARIABLE, "1")
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{stdout}");
        assert!(stdout.contains("1 passed"), "{stdout}");
        return;
    };
    let mut monkey = Monkey {
        window: Window::new(Backend::Cpu),
        rng: TestRng::new(random::hash(seed.parse().unwrap())),
        maps_compared: 0,
    };
    for (name, text) in [
        ("twin.csv", groups_csv(ROWS).replace('1', "7")),
        ("short.csv", groups_csv(77)),
        ("broken.csv", "a,b\n1,2,3,4\n\0\0".into()),
    ] {
        monkey.window.write(name, text);
    }
    monkey.open_afresh();
    let path = monkey.window.path("kept.umapscope");
    monkey.window.harness.state_mut().save_project(Some((path, FileStamp::NONE)));
    monkey.window.settle();
    let mut live_bytes = Vec::new();
    for _ in 0..ROUNDS {
        for _ in 0..COMMANDS_PER_ROUND {
            monkey.step();
        }
        live_bytes.push(monkey.end_round());
    }
    assert!(monkey.maps_compared >= ROUNDS / 2, "only {} rounds ended with a map", monkey.maps_compared);
    // The first rounds fill the caches of glyphs.
    let [early, late] = [&live_bytes[2..6], &live_bytes[6..]].map(|rounds| rounds.iter().min().unwrap());
    println!("bytes in use after each round: {live_bytes:?}");
    assert!(*late < early + 500_000, "{live_bytes:?}");
}
