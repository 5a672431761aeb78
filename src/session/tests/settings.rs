//! How settings reach a session, and what they leave alone.

use super::*;
use crate::features::{MissingPolicy, Scale};
use crate::project::OutputKind;
use crate::table::external_inputs::ExternalInputSettings;
use crate::table::read::{Decimal, ReadOptions};

#[test]
fn adding_metadata_keeps_every_columns_role_scaling_and_weight() {
    let workspace = Workspace::new();
    let mut session = workspace.open("table.csv");
    let mut recipe = session.recipe_with_role("dose", Role::Ignored);
    recipe.columns[1].scale = Scale::Robust;
    recipe.columns[2].weight = 3.0;
    session.edit_and_settle(DocumentCommand::SetRecipe(recipe.clone()));

    let metadata = workspace.write("sites.csv", &format!("site\n{}", "north\nsouth\n".repeat(ROWS / 2)));
    let request =
        session.request_to_reread(ReadOptions { metadata: Some(metadata), ..ReadOptions::default() });
    let reread = workspace.load(request, Some(&mut session));
    assert_eq!(reread.table().columns.len(), 6);
    assert_eq!(reread.recipe().columns[..5], recipe.columns);
    assert_eq!(reread.positions(), session.positions());
    assert_eq!(workspace.errors(), [""; 0]);
}

#[test]
fn a_reading_that_turns_text_into_numbers_keeps_the_users_choices_and_guesses_the_rest_again() {
    let workspace = Workspace::new();
    workspace.write("commas.csv", &table_csv().replace(',', ";").replace('.', ","));
    let reading = |decimal| ReadOptions { decimal: Some(decimal), ..ReadOptions::default() };
    let settings = Settings { reading: reading(Decimal::Point), ..quick_settings() };
    let mut misread = workspace.load(workspace.request("commas.csv", settings), None);
    let mut recipe = misread.recipe().clone();
    recipe.columns[1].weight = 2.0;
    misread.edit_and_settle(DocumentCommand::SetRecipe(recipe));

    let reread = workspace.load(misread.request_to_reread(reading(Decimal::Comma)), Some(&mut misread));
    assert_eq!(reread.feature_names(), ["a", "b", "c", "dose"]);
    assert_eq!(reread.recipe().columns[1].weight, 2.0);
}

#[test]
fn a_mistyped_column_name_is_reported_and_costs_no_other_setting() {
    let workspace = Workspace::new();
    let mut settings = quick_settings();
    settings.recipe.only = Some(["a", "b", "c", "dsoe"].map(String::from).into());
    settings.recipe.scale = Scale::Robust;
    settings.recipe.missing = MissingPolicy::Drop;
    settings.recipe.pca = Some(2);
    let session = workspace.load(workspace.request("table.csv", settings), None);

    let errors = workspace.errors();
    assert_eq!(errors.len(), 1);
    assert!(errors[0].contains("dsoe"), "{errors:?}");
    assert_eq!(session.feature_names(), ["a", "b", "c"]);
    assert_eq!(session.recipe().scale, Scale::Robust);
    assert_eq!(session.recipe().missing, MissingPolicy::Drop);
    assert_eq!(session.recipe().pca, Some(2));
}

#[test]
fn a_settings_file_takes_its_numeric_target_out_of_the_features_each_time_it_is_loaded() {
    let workspace = Workspace::new();
    let path = workspace
        .write("target.toml", "[umap]\nn_epochs = 10\n[given]\ntarget = \"dose\"\ntarget_metric = \"l2\"\n");
    let mut session = workspace.open("table.csv");
    for _ in 0..2 {
        session.apply_settings(Settings::load(&path).unwrap(), &path);
        session.settle();
        assert_eq!(session.feature_names(), ["a", "b", "c"]);
        assert_eq!(session.document.shown().map.as_ref().unwrap().target().unwrap().name, "dose");
    }
    session.edit_and_settle(DocumentCommand::SetExternalInputs(Default::default(), Default::default()));
    assert_eq!(session.feature_names(), ["a", "b", "c", "dose"]);
}

#[test]
fn no_export_may_replace_the_start_the_neighbours_or_the_settings_file() {
    let workspace = Workspace::new();
    let start = workspace.write("start.csv", &table_csv().replacen("a,b", "umap_1,umap_2", 1));
    let neighbors = workspace.path("neighbors.npz");
    let mut session = workspace.open("table.csv");
    let run = workflow::run_to_end(
        &workspace.context.engine,
        session.tables.source(),
        session.document.config(),
        &Warnings::default(),
    );
    workflow::graph_files::write_neighbors(&neighbors, session.table(), &run.unwrap()).unwrap();
    let external = ExternalInputSettings {
        start: Some(start.clone()),
        neighbors: Some(neighbors.clone()),
        ..Default::default()
    };
    let settings_file = workspace.write("settings.toml", "version = 1\n");
    session.apply_settings(Settings { external, ..quick_settings() }, &settings_file);
    session.settle();
    assert_eq!(workspace.errors(), [""; 0]);

    let inputs = session.input_files(false);
    assert!(inputs.check_output(OutputKind::Map, &start).is_err());
    assert!(inputs.check_output(OutputKind::Neighbors, &neighbors).is_err());
    assert!(inputs.settings.contains(&settings_file));
    assert!(inputs.check_output(OutputKind::Report, &settings_file).is_err());
    inputs.check_output(OutputKind::Settings, &settings_file).unwrap();
    inputs.check_output(OutputKind::Map, &workspace.path("map.csv")).unwrap();
}

#[test]
fn changing_the_role_of_an_unused_column_keeps_the_sweep_and_survives_adopting_its_map() {
    let workspace = Workspace::new();
    let mut session = workspace.open("table.csv");
    session.change_view(ViewCommand::ShowSweep(Some(Default::default())));
    let swept_maps = |session: &Session| -> Vec<Arc<Matrix>> {
        let results = session.derived.sweep.cells().iter().filter_map(|cell| cell.result.as_ref());
        results.map(|result| result.as_ref().unwrap().map.positions.clone()).collect()
    };
    session.update_until(|session| swept_maps(session).len() == 9);
    let before = swept_maps(&session);

    session.edit(DocumentCommand::SetRecipe(session.recipe_with_role("kind", Role::Ignored))).unwrap();
    session.update();
    assert!(swept_maps(&session).iter().map(Arc::as_ptr).eq(before.iter().map(Arc::as_ptr)));

    session.edit_and_settle(DocumentCommand::AdoptSweepCell(0));
    assert_eq!(session.positions(), *before[0]);
    assert_eq!(session.recipe().columns[0].role, Role::Ignored);
}

#[test]
fn loading_the_settings_that_a_session_saved_elsewhere_changes_nothing() {
    let workspace = Workspace::new();
    let mut settings = quick_settings();
    settings.reading.metadata =
        Some(workspace.write("sites.csv", &format!("site\n{}", "a\nb\n".repeat(ROWS / 2))));
    settings.external.target = Some("dose".into());
    let mut session = workspace.load(workspace.request("table.csv", settings), None);
    let map = session.positions();
    std::fs::create_dir(workspace.path("elsewhere")).unwrap();
    let path = workspace.path("elsewhere/settings.toml");
    session.settings().save(&path, &session.table().sources).unwrap();

    let follow_up = session.apply_settings(Settings::load(&path).unwrap(), &path);
    assert!(matches!(follow_up, SettingsFollowUp::Nothing));
    session.settle();
    assert_eq!(session.positions(), map);
    session.edit_and_settle(DocumentCommand::SetExternalInputs(Default::default(), Default::default()));
    assert_eq!(session.feature_names(), ["a", "b", "c", "dose"]);
}
