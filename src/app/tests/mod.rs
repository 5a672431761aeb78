//! Flows through the real window, driven by its accessibility labels.

mod changed_files;
mod checking;
mod command_line;
mod faults;
mod keeping;
mod monkey;
mod shaders;
mod variants;
mod viewing;
mod workbench;

use std::path::Path;
use std::time::{Duration, Instant};

use egui::accesskit::Role;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::analysis::SetOperation;
use crate::gpu::Backend;
use crate::linalg::{Matrix, RowMap};
use crate::project::{Project, RecoveryFile};
use crate::session::{Pane, PlaybackCommand, RunStatus, ViewCommand};
use crate::table::read::TableSource;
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
        Self::in_folder(tempfile::tempdir().unwrap(), backend)
    }

    /// Ends as in a crash, and starts again on the same files.
    fn restarted(self) -> Self {
        let Self { harness, folder, _turn } = self;
        drop(harness);
        Self::in_folder(folder, Backend::Cpu)
    }

    fn saved_and_reopened(mut self) -> Self {
        self.press(Modifiers::COMMAND, Key::S);
        self.enter_path(&self.path("work.umapscope"));
        self.settle();
        let mut window = self.restarted();
        window.click("work.umapscope");
        window.settle();
        window
    }

    fn in_folder(folder: tempfile::TempDir, backend: Backend) -> Self {
        let state_folder = Some(folder.path().join("state"));
        let launch = LaunchOptions {
            first_request: None,
            settings_file: None,
            settings: Settings::default(),
            device_options: backend.into(),
            raw_text: false,
            state_folder,
        };
        Self::launched(folder, launch)
    }

    fn launched(folder: tempfile::TempDir, launch: LaunchOptions) -> Self {
        static ONE_WINDOW: parking_lot::ReentrantMutex<()> = parking_lot::ReentrantMutex::new(());
        let _turn = ONE_WINDOW.lock();
        let _opening = crate::gpu::DEVICE_OPEN_LOCK.lock();
        let builder = Harness::builder().with_size([1320.0, 840.0]).with_step_dt(0.1).wgpu();
        let window = Self {
            harness: builder
                .build_eframe(|context| App::new(context, launch, CrashRestart::default()).unwrap()),
            folder,
            _turn,
        };
        std::fs::write(window.path("groups.csv"), groups_csv(ROWS)).unwrap();
        window
    }

    fn with_groups(backend: Backend) -> Self {
        let mut window = Self::new(backend);
        window.enter_path(&window.path("groups.csv"));
        window.wait_for("a first picture", |app| {
            app.session.as_ref().is_some_and(|session| session.frame().is_some())
        });
        window
    }

    fn with_sample(title: &str) -> Self {
        let mut window = Self::new(Backend::Cpu);
        window.click(title);
        window.finished_map();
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

    /// Waits for a widget that appears only after background work, such as a tooltip that needs the point index.
    #[track_caller]
    fn wait_for_label(&mut self, label: &str) {
        let started = Instant::now();
        while self.harness.query_by_label(label).is_none() {
            assert!(started.elapsed() < Duration::from_secs(180), "never saw the label {label:?}");
            std::thread::sleep(Duration::from_millis(2));
            self.harness.step();
        }
    }

    /// Waits until nothing is left to do in the background.
    #[track_caller]
    fn settle(&mut self) {
        let is_idle = |session: &Session| !session.is_working();
        // One result may start the next piece of work.
        for _ in 0..2 {
            self.wait_for("the end of all work", |app| {
                app.loading.is_none() && app.writing.is_empty() && app.session.as_ref().is_some_and(is_idle)
            });
        }
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run_steps(2);
    }

    fn click_at(&mut self, place: Pos2) {
        self.drag(&[place], Modifiers::NONE);
    }

    fn name_selection(&mut self, name: &str) {
        self.enter("Name these rows", name);
        self.settle();
    }

    /// A label column's values, with their counts.
    fn labels(&self, place: usize) -> Vec<(&str, u32)> {
        let categories = &self.session().document.labels[place].categories;
        categories.names.iter().map(String::as_str).zip(categories.counts.iter().copied()).collect()
    }

    #[track_caller]
    fn click(&mut self, label: &str) {
        self.harness.get_by_label(label).click();
        self.harness.run_steps(3);
    }

    fn enter_path(&mut self, path: &Path) {
        self.enter("Path", &path.display().to_string());
    }

    fn enter(&mut self, field: &str, text: &str) {
        self.harness.get_by_role_and_label(Role::TextInput, field).focus();
        self.harness.run_steps(2);
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(text.into()));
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
        assert!(matches!(self.session().run().status, RunStatus::Done { .. }));
        self.positions()
    }

    fn positions(&self) -> Matrix {
        Matrix::from_values(2, self.session().frame().unwrap().points().flatten().collect())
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
            .frame()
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
        [0, 1, 2]
            .map(|group| self.session().selection().rows().iter().filter(|&&row| row % 3 == group).count())
    }

    /// How colourful the rendered picture is at a row's point.
    fn saturation_at(&mut self, row: usize) -> u8 {
        let place = self.on_screen()[row];
        let [red, green, blue, _] =
            self.harness.render().unwrap().get_pixel(place.x as u32, place.y as u32).0;
        red.max(green).max(blue) - red.min(green).min(blue)
    }
}
