//! A thousand random commands, with no waiting between them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::analysis::reliability::PointScore;
use crate::session::{LabelEdit, PinEdit, SweepGrid};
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
    dice: crate::testing::Dice,
}

impl Monkey {
    fn send(&mut self, command: Command) {
        self.window.harness.state_mut().commands.push(command);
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
        if self.dice.below(4) == 0 {
            return Command::Tune(self.tuned());
        }
        let (session, dice) = (self.window.session(), &mut self.dice);
        let (rows, columns, some) = (session.table.rows, session.table.columns.len(), dice.below(3));
        let (field, mut choices) = (Field::whole(dice.below(columns)), session.choices().clone());
        let (file, first) = (self.window.path(dice.pick(&FILES)), dice.below(rows) as u32);
        match dice.below(37) {
            36 => Command::DropColumns(vec![session.table.columns[field.column].name.clone()]),
            0 | 1 => Command::OpenPath(file),
            2 => Command::CancelLoad,
            3 => Command::Stop,
            4..7 => Command::Undo,
            7 => Command::Redo,
            8 => Command::Restart,
            9..12 => Command::SelectRows((first / 2..=first).collect(), SetOperation::Replace),
            12 => Command::Lasso(
                Pane::Main,
                vec![[-50.0, -50.0], [50.0, -50.0], [some as f32, 50.0]],
                SetOperation::Replace,
            ),
            13 | 14 => Command::DrillIn,
            15 => [Command::GoUp, Command::GoTo(1), Command::ForgetLevel][some].clone(),
            16 => Command::Label(
                session.document.labels.len().checked_sub(1),
                LabelEdit::NameSelection(format!("name {some}")),
            ),
            17 => Command::Label(session.document.labels.len().checked_sub(1), LabelEdit::RemoveColumn),
            18 => [Command::Cluster(1.0, None), Command::CancelClusters, Command::CopyToLabels][some].clone(),
            19 => Command::Pin,
            20 => Command::EditPin(
                0,
                [PinEdit::Adopt, PinEdit::Remove, PinEdit::Rename("x".into())][some].clone(),
            ),
            21 => Command::ShowBeside(session.document.pins.len().checked_sub(1)),
            22 => [
                Command::Sweep(Some(SweepGrid::default())),
                Command::Sweep(None),
                Command::AdoptCell(dice.below(9)),
            ][some]
                .clone(),
            23 => Command::ColourBy(Some(field)),
            24 => Command::ColourBy(Some(session.document.measure_field(dice.pick(PointScore::ALL)))),
            25 => [Command::PlayOrPause, Command::Seek(7.0), Command::SkipToEnd][some].clone(),
            26 => [Command::ToggleRows, Command::Find, Command::ShowTears(!session.document.view.tears)]
                [some]
                .clone(),
            27 => Command::Focus(Some(first as usize)),
            28 => [Command::InvertSelection, Command::ClearSelection, Command::KeepToCompare][some].clone(),
            29 => Command::Give(
                ExternalInputSettings {
                    target: (some > 0).then(|| session.table.field_name(field)),
                    ..ExternalInputSettings::default()
                },
                ExternalInputs::default(),
            ),
            30 => {
                let mut query = crate::analysis::Query {
                    search: ["", "a", "1"][some].into(),
                    ..(*session.document.query).clone()
                };
                query.add_filter(field);
                Command::Filter(query)
            }
            31 => {
                choices.columns[1 + dice.below(6)].role = dice.pick(ColumnRole::ALL);
                Command::Choose(choices)
            }
            32 => Command::RemoveAdded(0),
            33 => {
                let _refused = self.window.harness.state_mut().session.as_mut().unwrap().add_rows(file);
                Command::FitView
            }
            _ => {
                self.window
                    .harness
                    .set_size(vec2(980.0 + dice.below(900) as f32, 560.0 + dice.below(600) as f32));
                Command::FitView
            }
        }
    }

    fn step(&mut self) {
        let command = self.command();
        println!("{}", crate::util::text::clipped(&format!("{command:?}"), 100));
        self.send(command);
        self.answer_prompts();
        // Commands must meet the work in the background at all its stages.
        std::thread::sleep(Duration::from_millis(self.dice.pick(&[0, 0, 2, 20])));
        self.window.harness.step();
        let session = self.window.session();
        let rows = session.table.rows;
        assert!(session.picture.as_ref().is_none_or(
            |picture| picture.len() == picture.rows.count(rows) && picture.rows == *session.rows()
        ));
        assert!(
            session.selection.flags().len() == rows
                && session.painter.colouring().is_none_or(|own| own.colours.len() == rows)
        );
        if let Some(features) = &session.run.features {
            let own = session
                .run
                .setup
                .features(&session.source_table, &crate::util::progress::Warnings::default());
            assert!(own.unwrap().matrix == features.matrix, "the run is of other data");
        }
    }

    fn answer_prompts(&mut self) {
        match &self.window.harness.state().prompt {
            Some(Prompt::Unsaved(next)) => self.send(Command::DiscardThen(next.clone().into())),
            Some(Prompt::Recover(orphan)) => self.send(Command::DiscardOrphan(orphan.clone())),
            _ if self.window.harness.state().failed.is_some() => self.send(Command::CloseDialog),
            _ => {}
        }
    }

    /// All work must end, with the map that the settings give. Returns the bytes held once a table is open afresh.
    fn end_round(&mut self) -> usize {
        self.window.settle();
        self.answer_prompts();
        self.send(Command::Restart);
        self.window.settle();
        let (session, quiet) = (self.window.session(), crate::util::progress::Warnings::default());
        let setup = session.document.setup();
        let expected = setup.features(&session.source_table, &quiet).and_then(|features| {
            let plan = crate::umap::FitPlan {
                params: setup.params.clone(),
                external: setup.external.clone(),
                ..Default::default()
            };
            crate::umap::Pipeline::of_rows(features.matrix, features.rows, None).fit(
                &plan,
                &mut crate::testing::StopEvery::new(1000),
                &quiet,
            )
        });
        assert_eq!(
            session.run.map().map(|map| Matrix::clone(&map.positions)),
            expected.ok().map(|fit| fit.map)
        );
        let old_table = Arc::downgrade(&session.source_table);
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
        self.send(Command::Load(Box::new(OpenRequest::new(source, settings))));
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
        dice: crate::testing::Dice::new(random::hash(seed.parse().unwrap())),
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
    // The first rounds fill the caches of glyphs.
    let [early, late] = [&held[2..6], &held[6..]].map(|rounds| rounds.iter().min().unwrap());
    println!("bytes held: {held:?}");
    assert!(*late < early + 500_000, "{held:?}");
}
