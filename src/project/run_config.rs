//! A map's settings, and how two sets of them relate.

use crate::features::{Features, RecipeConfig};
use crate::table::{Role, Table};
use crate::umap::Params;
use crate::umap::external::{ExternalInputs, Target};
use crate::util::error::Result;
use crate::util::progress::Monitor;
use crate::util::same::Same;

/// Everything that a map depends on, other than the table.
#[derive(Clone, Debug, PartialEq)]
pub struct RunConfig {
    pub params: Params,
    pub recipe: RecipeConfig,
    pub external: ExternalInputs,
}

impl RunConfig {
    pub fn new(params: Params, choices: RecipeConfig) -> Self {
        Self { params, recipe: choices, external: ExternalInputs::default() }
    }

    pub fn with(&self, params: Params) -> Self {
        Self { params, ..self.clone() }
    }

    /// A target among the features would count twice, and new rows would need it. So it leaves them while it is
    /// the target, unless it `may_stay`. Returns a note if it left.
    pub fn give(&mut self, given: ExternalInputs, table: &Table, may_stay: bool) -> Option<String> {
        let old = std::mem::replace(&mut self.external, given).target;
        if old == self.external.target {
            return None;
        }
        let mut change_role = |name: &str, from: Role, to: Role| {
            let choice = self.recipe.columns.get_mut(table.find(name).ok()?)?;
            (choice.role == from).then(|| choice.role = to)
        };
        if let Some(old) = old.filter(|old| old.was_feature) {
            change_role(&old.name, Role::Label, Role::Feature);
        }
        let target = self.external.target.as_mut().filter(|_| !may_stay)?;
        change_role(&target.name, Role::Feature, Role::Label)?;
        *target = Same::new(Target { was_feature: true, ..Target::clone(target) });
        Some(format!("\"{}\" is the target, so it is not used as a feature.", target.name))
    }

    pub fn features(&self, table: &Table, monitor: &dyn Monitor) -> Result<Features> {
        Features::new(table, &self.recipe, self.params.metric.intake(), monitor)
    }

    pub fn same_map(&self, other: &Self) -> bool {
        self.params == other.params
            && self.external == other.external
            && self.recipe.same_features(&other.recipe)
    }

    /// Whether a map of these settings can be continued under `next`.
    pub fn can_flow_into(&self, next: &Self) -> bool {
        // These only have a meaning for a whole run.
        let whole_run = |params: &Params| {
            (params.init, params.seed, params.n_epochs, params.n_components, params.densmap)
        };
        self.same_distances(next)
            && self.external == next.external
            && !(self.params.parametric || next.params.parametric)
            && whole_run(&self.params) == whole_run(&next.params)
    }

    pub fn same_distances(&self, other: &Self) -> bool {
        self.params.metric_spec() == other.params.metric_spec() && self.recipe.same_features(&other.recipe)
    }

    pub fn same_graph(&self, other: &Self) -> bool {
        let shape = |params: &Params| {
            (params.knn, params.n_neighbors, params.local_connectivity, params.set_op_mix_ratio)
        };
        shape(&self.params) == shape(&other.params)
            && self.same_distances(other)
            && self.external.neighbors == other.external.neighbors
    }

    pub fn summary(&self) -> String {
        format!(
            "n_neighbors {}, min_dist {}",
            self.params.n_neighbors,
            crate::util::text::short(self.params.min_dist)
        )
    }
}
