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
    window.harness.get_by_label("344 rows, 6 features");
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
