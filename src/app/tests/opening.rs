//! Opening tables and settings files, and choosing which columns are features.

use super::*;

#[derive(Debug)]
struct DroppedPath(PathBuf);

impl egui::DroppedFile for DroppedPath {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> std::result::Result<Vec<u8>, String> {
        Err("only the path is used".into())
    }
}

#[test]
fn a_bad_file_is_explained_and_the_open_table_stays() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.write("bad.csv", "a,b\n1,2\n3,4\n5,6,7\n");
    window.click("Open…");
    window.enter_path("bad.csv");
    window.wait_for_failed_load();
    window.harness.get_by_label_contains("line 4 has 3 cells");
    window.click("Close");
    assert_eq!(window.session().table().rows, ROWS);

    window.click("Export…");
    window.enter_path("groups.csv");
    window.wait_for_label_containing("it is the input");
    assert_eq!(window.read("groups.csv"), groups_csv(ROWS));
}

#[test]
fn the_data_panel_changes_the_recipe_and_saved_settings_replay_it() {
    let mut window = Window::with_sample("Penguins");
    window.wait_for_label("Chinstrap");
    window.click("Data");
    window.click("Use body_mass_g");
    window.click("Use island");
    let map = window.finished_map();
    window.harness.get_by_label("344 rows, 7 features");
    window.harness.get_by_label("One-hot encoded: island.");

    window.click("More");
    window.click("Save settings…");
    let settings = window.export_to("saved.toml");
    let mut other = Window::new(Backend::Cpu);
    other.write("saved.toml", settings);
    other.enter_path("saved.toml");
    other.click("Penguins");
    assert_eq!(other.finished_map(), map);
}

#[test]
fn a_dropped_anndata_file_shows_its_stored_map_coloured_by_a_gene() {
    let mut window = Window::new(Backend::Cpu);
    let file = DroppedPath("tests/fixtures/formats/cells_csr.h5ad".into());
    window.harness.input_mut().dropped_files.push(Arc::new(file));
    window.wait_for_label("Showing X_umap[0] and X_umap[1] from the file.");
    window.settle();

    window.click("Colour by");
    window.harness.event(Event::Text("gene7".into()));
    window.harness.run_steps(2);
    window.click("gene7");
    window.settle();
    let legend = &window.session().derived.colours.colouring().unwrap().legend;
    assert_eq!(legend.bar.as_ref().unwrap().ticks, ["0", "53.5", "107"]);
}

#[test]
fn text_in_another_encoding_opens_with_one_click_in_the_error() {
    let mut window = Window::new(Backend::Cpu);
    window.write(
        "russian.csv",
        encoding_rs::WINDOWS_1251.encode(&groups_csv(ROWS).replace("group", "город")).0,
    );
    window.enter_path("russian.csv");
    window.wait_for_failed_load();
    window.harness.get_by_label_contains("line 1 is not utf-8 text");
    window.click("Cyrillic (windows-1251)");
    window.finished_map();
    assert_eq!(window.session().table().columns[1].name, "город");
}

#[test]
fn each_guess_about_what_shapes_the_map_is_undone_with_one_click() {
    use crate::testing::{csv_of, measurement};
    let depth = |row: usize| if row.is_multiple_of(10) { "-999".into() } else { measurement(1)(row) };
    let zip = |row: usize| (10_000 + row % 17).to_string();
    let mut window = Window::new(Backend::Cpu);
    let coded =
        |code: &'static str| move |row: usize| if row % 10 == 3 { code.into() } else { measurement(2)(row) };
    let (size, mass) = (coded("9999"), coded("-999"));
    window.write(
        "survey.csv",
        csv_of(60, &[("zip", &zip), ("depth", &depth), ("size", &size), ("mass", &mass)]),
    );
    window.enter_path("survey.csv");
    window.finished_map();
    let features = |window: &Window| window.session().recipe().features().collect::<Vec<_>>();
    assert_eq!(features(&window), [1, 2, 3]);

    window.click("Start using zip");
    assert_eq!(features(&window), [0, 1, 2, 3]);
    window.click("Stop using size");
    window.harness.get_by_label("Taken for missing values: -999, 9999");
    for (button, missing) in
        [("Keep -999 in depth as numbers", [0, 6, 6]), ("Keep them as numbers in all 2 columns", [0; 3])]
    {
        window.click(button);
        window.wait_for_session("the file to be read again", |session| {
            [1, 2, 3].map(|index| session.table().columns[index].missing_count()) == missing
        });
        window.finished_map();
    }
    assert_eq!(features(&window), [0, 1, 3]);
}

#[test]
fn a_switch_in_the_data_tab_transposes_the_table() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.finished_map();
    window.click("Data");
    window.click("How the file is read");
    window.harness.get_by_label("The samples are in columns").scroll_to_me();
    // Scrolling is animated.
    window.harness.run_steps(10);
    window.click("The samples are in columns");
    window.wait_for_session("the transposed table", |session| session.table().rows == 5);
    assert_eq!(window.finished_map().rows(), 5);
}
