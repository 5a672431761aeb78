//! Puts a pretrained model to use, once it is on this computer.

use crate::pretrained::Modality;
use crate::session::{ModelChoice, RunStatus, Session};
use crate::table::ColumnKind;

impl Session {
    pub(super) fn choose_model(&mut self, choice: ModelChoice) {
        self.model_downloads.request(choice, &self.context);
        self.update_model_downloads();
    }

    pub(in crate::session) fn update_model_downloads(&mut self) {
        let Some(choice) = self.model_downloads.update(&self.context) else { return };
        let mut recipe = self.recipe().clone();
        let (model, kind) = match choice.modality {
            Modality::Text => (&mut recipe.text_model, ColumnKind::Text),
            Modality::Image => (&mut recipe.image_model, ColumnKind::Image),
        };
        *model = Some(choice.name);
        if let Some(index) = choice.only_column.and_then(|name| self.tables.source().column_index(&name).ok())
        {
            recipe.use_only(index, kind);
        }
        if !recipe.same_features(self.recipe()) {
            self.set_recipe(recipe);
        } else if matches!(self.run().status, RunStatus::Failed(_)) {
            self.start_fresh_run();
        }
    }
}
