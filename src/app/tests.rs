//! Flows through the real window, driven by its accessibility labels.

use std::path::Path;
use std::time::{Duration, Instant};

use egui::accesskit::Role;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::playback::Status;
use super::*;
use crate::gpu::Backend;
use crate::linalg::Matrix;
use crate::testing::groups_csv;

const ROWS: usize = 300;

struct Window {
    harness: Harness<'static, App>,
    folder: tempfile::TempDir,
    /// Dropped last. NVIDIA's driver has hung when one window closed its devices while another opened them.
    _turn: parking_lot::ReentrantMutexGuard<'static, ()>,
}

impl Window {
    fn new(backend: Backend) -> Self {
        let launch = Launch { file: None, settings: Settings::default(), means: backend.into() };
        static ONE_WINDOW: parking_lot::ReentrantMutex<()> = parking_lot::ReentrantMutex::new(());
        let _turn = ONE_WINDOW.lock();
        let _opening = crate::gpu::OPENING.lock();
        let builder = Harness::builder().with_size([1320.0, 840.0]).with_step_dt(0.1).wgpu();
        let window = Self {
            harness: builder.build_eframe(|context| App::new(context, launch).unwrap()),
            folder: tempfile::tempdir().unwrap(),
            _turn,
        };
        std::fs::write(window.path("groups.csv"), groups_csv(ROWS)).unwrap();
        window
    }

    fn with_groups(backend: Backend) -> Self {
        let mut window = Self::new(backend);
        window.enter_path(&window.path("groups.csv"));
        window.wait_for("a first picture", |app| {
            app.session.as_ref().is_some_and(|session| session.picture.is_some())
        });
        window
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn session(&self) -> &Session {
        self.harness.state().session.as_ref().unwrap()
    }

    /// The limit only turns a hang into a failure.
    #[track_caller]
    fn wait_for(&mut self, what: &str, is_there: impl Fn(&App) -> bool) {
        let started = Instant::now();
        while !is_there(self.harness.state()) {
            assert!(started.elapsed() < Duration::from_secs(180), "never saw {what}");
            std::thread::sleep(Duration::from_millis(2));
            self.harness.step();
        }
        self.harness.step();
    }

    fn click(&mut self, label: &str) {
        self.harness.get_by_label(label).click();
        self.harness.run_steps(3);
    }

    fn enter_path(&mut self, path: &Path) {
        self.harness.get_by_role_and_label(Role::TextInput, "Path").focus();
        self.harness.run_steps(2);
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(path.display().to_string()));
        self.harness.run_steps(2);
        self.harness.key_press(Key::Enter);
        self.harness.run_steps(2);
    }

    /// Waits for a run with the current settings, skips to its end, and returns its map.
    fn finished_map(&mut self) -> Matrix {
        self.wait_for("the run's end", |app| {
            app.session.as_ref().is_some_and(|session| session.is_settled())
        });
        self.click("Skip to the end");
        assert!(matches!(self.session().run.status, Status::Done { .. }));
        self.positions()
    }

    fn positions(&self) -> Matrix {
        Matrix::from_values(2, self.session().picture.as_ref().unwrap().points().flatten().collect())
    }

    fn drag(&mut self, path: &[Pos2], modifiers: Modifiers) {
        let button =
            |pos, pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers };
        self.harness.event_modifiers(Event::PointerMoved(path[0]), modifiers);
        self.harness.event_modifiers(button(path[0], true), modifiers);
        path[1..]
            .iter()
            .for_each(|&place| self.harness.event_modifiers(Event::PointerMoved(place), modifiers));
        self.harness.event_modifiers(button(path[path.len() - 1], false), modifiers);
        self.harness.run_steps(3);
    }

    fn drag_slider(&mut self, name: &str, to_share: f32) {
        let slider = self.harness.get_by_role_and_label(Role::Slider, name).rect();
        self.drag(
            &[slider.center(), pos2(slider.left() + to_share * slider.width(), slider.center().y)],
            Modifiers::NONE,
        );
    }

    fn on_screen(&self) -> Vec<Pos2> {
        let transform = self.harness.state().panels.map.screen_from_map.unwrap();
        self.session()
            .picture
            .as_ref()
            .unwrap()
            .points()
            .map(|[x, y]| transform.position_from_point(&egui_plot::PlotPoint::new(x, y)))
            .collect()
    }

    fn lasso_group(&mut self, group: usize, modifiers: Modifiers) {
        self.lasso_around(
            &self.on_screen().into_iter().skip(group).step_by(3).collect::<Vec<_>>(),
            modifiers,
        );
    }

    fn lasso_around(&mut self, places: &[Pos2], modifiers: Modifiers) {
        let around = Rect::from_points(places).expand(4.0);
        self.drag(
            &[around.left_bottom(), around.right_bottom(), around.right_top(), around.left_top()],
            modifiers,
        );
    }

    fn selected_groups(&self) -> [usize; 3] {
        [0, 1, 2].map(|group| self.session().selection.rows().iter().filter(|&&row| row % 3 == group).count())
    }

    /// How colourful the rendered picture is at a row's point.
    fn saturation_at(&mut self, row: usize) -> u8 {
        let place = self.on_screen()[row];
        let [red, green, blue, _] =
            self.harness.render().unwrap().get_pixel(place.x as u32, place.y as u32).0;
        red.max(green).max(blue) - red.min(green).min(blue)
    }
}

#[test]
fn load_watch_retune_lasso_and_export() {
    let mut window = Window::with_groups(Backend::Gpu);
    let mut seen: Vec<Arc<Matrix>> = Vec::new();
    while window.session().run.is_playing() {
        let positions = Arc::new(window.positions());
        seen.extend((seen.last() != Some(&positions)).then_some(positions));
        window.harness.step();
    }
    assert!(seen.len() >= 30, "four seconds at ten frames a second showed {} epochs", seen.len());
    let first = window.finished_map();
    window.harness.get_by_label("Epoch 500 of 500");

    window.drag_slider("n_neighbors", 0.6);
    window.finished_map();
    window.drag_slider("min_dist", 0.3);
    let retuned = window.finished_map();
    let params = window.session().params.clone();
    assert!(params.n_neighbors > 20 && params.min_dist > 0.2 && retuned != first, "{params:?}");
    assert!(
        matches!(window.session().run.status, Status::Done { timings, .. } if timings.neighbors.is_none() && timings.graph.is_none())
    );
    window.harness.get_by_label_contains("Continued from the last map");

    window.click("Lasso");
    window.lasso_group(1, Modifiers::NONE);
    window.harness.get_by_label("100 rows selected");
    window.harness.remove_cursor();
    window.harness.step();
    assert!(
        window.saturation_at(1) > 150 && (10..70).contains(&window.saturation_at(0)),
        "the rest must stay, dimmed"
    );

    window.click("Export…");
    window.enter_path(&window.path("picked.csv"));
    window.wait_for("the export", |app| app.saving.is_empty());
    let expected =
        groups_csv(ROWS).lines().skip(2).step_by(3).map(|line| line[..6].to_owned()).collect::<Vec<_>>();
    let written = std::fs::read_to_string(window.path("picked.csv")).unwrap();
    assert_eq!(written.lines().next(), Some("id,group,p,q,r,s,t,umap_1,umap_2"));
    assert_eq!(written.lines().skip(1).map(|line| &line[..6]).collect::<Vec<_>>(), expected);
    for (line, row) in written.lines().skip(1).zip((1..).step_by(3)) {
        assert!(
            line.split(',')
                .skip(7)
                .map(|cell| cell.parse::<f32>().unwrap())
                .eq(retuned.row(row).iter().copied())
        );
    }

    window.click("Restart");
    let restarted = window.finished_map();
    let features = window.session().run.features.clone().unwrap();
    assert_eq!(restarted, crate::embed(&features.matrix, &params, Backend::Gpu).unwrap().map);
    assert_eq!(window.selected_groups(), [0, 100, 0]);
}

#[test]
fn shift_adds_alt_subtracts_and_a_retune_keeps_view_and_selection() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.lasso_group(0, Modifiers::SHIFT);
    window.lasso_group(2, Modifiers::SHIFT);
    assert_eq!(window.selected_groups(), [100, 0, 100]);
    window.lasso_group(0, Modifiers::ALT);
    assert_eq!(window.selected_groups(), [0, 0, 100]);

    let before = window.on_screen()[0];
    window.drag(&[before, before + vec2(20.0, 5.0), before + vec2(40.0, 10.0)], Modifiers::NONE);
    assert!(window.on_screen()[0].distance(before + vec2(40.0, 10.0)) < 1.0, "dragging must pan");
    let bounds = |window: &Window| *window.harness.state().panels.map.screen_from_map.unwrap().bounds();
    let panned = bounds(&window);
    window.drag_slider("min_dist", 0.9);
    window.finished_map();
    assert_eq!((bounds(&window), window.selected_groups()), (panned, [0, 0, 100]));

    window.click("Fit");
    window.harness.hover_at(window.on_screen()[41]);
    window.harness.run_steps(3);
    window.wait_for("the index", |app| app.panels.map.hover.is_indexed());
    window.harness.run_steps(3);
    window.harness.get_by_label("0041");
    window.click("Clear selection");
    assert_eq!(window.selected_groups(), [0; 3]);
}

#[test]
fn the_lasso_works_while_the_map_moves() {
    let mut window = Window::with_groups(Backend::Cpu);
    let around = window.harness.get_by_label("Map").rect().shrink(3.0);
    window.drag(
        &[around.left_bottom(), around.right_bottom(), around.right_top(), around.left_top()],
        Modifiers::SHIFT,
    );
    assert!(window.session().run.is_playing() && window.selected_groups() == [100; 3]);
}

#[test]
fn pausing_stepping_and_scrubbing_reach_every_epoch_and_change_nothing() {
    let mut window = Window::with_groups(Backend::Cpu);
    let expected = window.finished_map();
    window.click("Restart");
    window.click("Play or pause");
    window.wait_for("the run's end", |app| app.session.as_ref().is_some_and(Session::is_settled));
    let paused_at = window.session().run.playhead;
    for (button, offset) in [("Step forward", 1.0), ("Step forward", 2.0), ("Step back", 1.0)] {
        window.click(button);
        window.harness.get_by_label(&format!("Epoch {} of 500", paused_at + offset));
    }
    window.drag_slider("Timeline", 0.5);
    window.harness.get_by_label("Epoch 250 of 500");
    assert_eq!(window.finished_map(), expected);
}

#[test]
fn a_bad_file_is_explained_and_the_open_table_stays() {
    let mut window = Window::with_groups(Backend::Cpu);
    std::fs::write(window.path("bad.csv"), "a,b\n1,2\n3,4\n5,6,7\n").unwrap();
    window.click("Open…");
    window.enter_path(&window.path("bad.csv"));
    window.wait_for("the error", |app| app.failed.is_some());
    window.harness.get_by_label_contains("line 4 has 3 cells");
    window.click("Close");
    assert_eq!(window.session().table.rows, ROWS);

    window.click("Export…");
    window.enter_path(&window.path("groups.csv"));
    window.harness.get_by_label_contains("it is the input");
    assert_eq!(std::fs::read_to_string(window.path("groups.csv")).unwrap(), groups_csv(ROWS));
}

#[test]
fn the_data_panel_changes_the_recipe_and_saved_settings_replay_it() {
    let mut window = Window::new(Backend::Cpu);
    window.click("Penguins");
    window.finished_map();
    window.harness.get_by_label("Chinstrap");
    window.click("Data");
    window.click("Use body_mass_g");
    window.click("Use island");
    let map = window.finished_map();
    window.harness.get_by_label("344 rows, 6 features");
    window.harness.get_by_label("One-hot encoded: island.");

    window.click("Settings");
    window.click("Save settings…");
    window.enter_path(&window.path("saved.toml"));
    window.wait_for("the save", |app| app.saving.is_empty());
    let mut other = Window::new(Backend::Cpu);
    other.enter_path(&window.path("saved.toml"));
    other.click("Penguins");
    assert_eq!(other.finished_map(), map);
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> std::result::Result<Vec<u8>, String> {
        Err("only the path is used".into())
    }
}

#[test]
fn a_dropped_anndata_file_shows_its_own_map_coloured_by_a_gene() {
    let mut window = Window::new(Backend::Cpu);
    window
        .harness
        .input_mut()
        .dropped_files
        .push(Arc::new(Dropped("tests/fixtures/formats/cells_csr.h5ad".into())));
    window.wait_for("the stored map", |app| {
        app.session.as_ref().is_some_and(|session| session.picture.is_some())
    });
    window.harness.get_by_label("Showing X_umap[0] and X_umap[1] from the file.");

    window.click("Colour by");
    window.harness.event(Event::Text("gene7".into()));
    window.harness.run_steps(2);
    window.click("gene7");
    window.wait_for("the colours", |app| app.session.as_ref().is_some_and(|session| !session.is_colouring()));
    assert_eq!(window.session().colouring.as_ref().unwrap().legend.bar, Some(["0".into(), "107".into()]));
}

#[test]
fn points_of_one_pixel_keep_their_colours_and_the_selection_lies_on_top() {
    // Two crowded places. In the first, one row in a hundred is of the kind that also has the second.
    const CROWD: usize = 300_000;
    let row = |row: usize| match row % 100 {
        0 => "0,0,b\n",
        1..50 => "0,0,a\n",
        _ => "5,3,b\n",
    };
    let mut window = Window::new(Backend::Cpu);
    std::fs::write(
        window.path("map.csv"),
        "umap_1,umap_2,label\n".to_owned() + &(0..CROWD).map(row).collect::<String>(),
    )
    .unwrap();
    window.enter_path(&window.path("map.csv"));
    window.wait_for("the colours", |app| {
        app.session.as_ref().is_some_and(|session| session.picture.is_some() && session.colouring.is_some())
    });
    window.harness.run_steps(3);
    // How many pixels beside a row's point have the very colour of a kind.
    let pixels_of = |window: &mut Window, row: usize, kind: usize| {
        let (place, image) = (window.on_screen()[row], window.harness.render().unwrap());
        let around =
            (0..25).map(|step| image.get_pixel(place.x as u32 + step % 5 - 2, place.y as u32 + step / 5 - 2));
        around.filter(|pixel| pixel.0[..3] == crate::figure::palette::category(kind)).count()
    };
    assert_eq!([(1, 0), (1, 1), (50, 1)].map(|(row, kind)| pixels_of(&mut window, row, kind)), [1, 0, 1]);

    let session = window.harness.state_mut().session.as_mut().unwrap();
    session.selection.combine(crate::analysis::Combine::Replace, (0..CROWD).map(|row| (row, row % 100 == 0)));
    session.lasso(&[], crate::analysis::Combine::Add);
    window.harness.run_steps(3);
    assert_eq!([(1, 0), (1, 1), (50, 1)].map(|(row, kind)| pixels_of(&mut window, row, kind)), [0, 1, 0]);
}

#[test]
fn the_gentoo_island_is_explained_compared_and_exported() {
    let mut window = Window::new(Backend::Cpu);
    std::fs::write(window.path("penguins.csv"), include_str!("../../assets/penguins.csv")).unwrap();
    window.enter_path(&window.path("penguins.csv"));
    window.finished_map();
    let explained = |window: &mut Window, species: &str| {
        let table = window.session().table.clone();
        let is_measured = |row: usize| !["", "NA"].contains(&table.columns[2].cell(row).as_str());
        let points = window.on_screen().into_iter().enumerate();
        let own = points.filter(|&(row, _)| table.columns[0].cell(row) == species && is_measured(row));
        window.lasso_around(&own.map(|(_, place)| place).collect::<Vec<_>>(), Modifiers::SHIFT);
        window.wait_for("the explanation", |app| app.session.as_ref().unwrap().explainer.result.is_some());
        let explanation = window.session().explainer.result.clone().unwrap().unwrap();
        (table.field_name(explanation.numbers[0].field), explanation)
    };

    let (leader, gentoo) = explained(&mut window, "Gentoo");
    assert!(["flipper_length_mm", "bill_depth_mm"].contains(&leader.as_str()), "{leader}");
    let rule = gentoo.rule.as_ref().unwrap();
    assert!(gentoo.categories[0].levels[0].name == "Gentoo" && rule.precision.min(rule.recall) > 0.95);
    window.harness.get_by_label(&rule.conditions.join("\nand "));
    window.click(&format!("Colour by {leader}"));
    assert_eq!(window.session().coloured_by, Some(gentoo.numbers[0].field));

    window.click("Export list…");
    window.enter_path(&window.path("why.csv"));
    window.wait_for("the export", |app| app.saving.is_empty());
    let written = std::fs::read_to_string(window.path("why.csv")).unwrap();
    assert!(written.lines().nth(1).unwrap().starts_with(&format!("{leader},auc,")), "{written}");

    window.click("Compare with…");
    assert!(window.session().explainer.result.is_none() && window.session().selection.count() == 0);
    assert_eq!(explained(&mut window, "Chinstrap").1.counts[1], gentoo.counts[0]);
}
