//! What is special about a label column of clusters: it keeps the user's names when it is clustered again, it can be
//! folded into another column, and its automatic names go with the columns that they tell of.

#[cfg(feature = "gui")]
use std::sync::Arc;

#[cfg(feature = "gui")]
use super::labels::push_label;
use super::{Label, LabelColumn, LabelOrigin};
use crate::analysis::clusters::Granularity;
#[cfg(feature = "gui")]
use crate::figure::palette::Rgb;

/// How a column of clusters was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Clustering {
    pub granularity: Granularity,
    /// The clusters that the user named before the column was last clustered again. A name that fits none of today's
    /// clusters is still here, and returns when one fits.
    #[cfg(feature = "gui")]
    user_labels: Vec<UserLabel>,
}

/// A name that the user gave to a cluster, with the rows that the cluster then had.
#[cfg(feature = "gui")]
#[derive(Clone, Debug, PartialEq)]
struct UserLabel {
    name: String,
    colour: Rgb,
    rows: Arc<[u32]>,
}

impl Clustering {
    pub fn new(granularity: Granularity) -> Self {
        Self {
            granularity,
            #[cfg(feature = "gui")]
            user_labels: Vec::new(),
        }
    }

    #[cfg(feature = "gui")]
    pub(super) fn forget_user_label(&mut self, name: &str) {
        self.user_labels.retain(|label| label.name != name);
    }
}

impl LabelColumn {
    /// These clusters, with each name that the user gave to one of the `earlier` clusters on the cluster that has
    /// mostly the same rows: over half of the two together.
    #[cfg(feature = "gui")]
    pub fn with_user_names_of(&self, earlier: &Self) -> Self {
        let user_labels = earlier.user_labels();
        let mut labels = self.labels();
        for user_label in &user_labels {
            let mut shared_rows = vec![0; labels.len()];
            for &row in &*user_label.rows {
                if let Some(count) = shared_rows.get_mut(self.categories.codes[row as usize] as usize) {
                    *count += 1;
                }
            }
            let is_same_cluster = |&code: &usize| {
                let together =
                    user_label.rows.len() + self.categories.counts[code] as usize - shared_rows[code];
                2 * shared_rows[code] > together
            };
            let Some(code) = (0..labels.len()).find(is_same_cluster) else { continue };
            let old_colour = labels[code].colour;
            for other in &mut labels {
                // Another cluster may have the same name by chance, or the same colour.
                if other.name == user_label.name {
                    other.name.push_str(" (2)");
                }
                if other.colour == user_label.colour {
                    other.colour = old_colour;
                }
            }
            labels[code] = Label {
                name: user_label.name.clone(),
                colour: user_label.colour,
                origin: LabelOrigin::default(),
            };
        }
        let clustering = self.clustering.as_ref().map(|clustering| Clustering { user_labels, ..*clustering });
        Self { clustering, ..self.with_labels(labels) }
    }

    /// The names that the user gave to clusters, and that fit none of today's.
    #[cfg(feature = "gui")]
    pub fn unused_user_names(&self) -> impl Iterator<Item = &str> {
        let names =
            self.clustering.iter().flat_map(|clustering| &clustering.user_labels).map(|label| &label.name);
        names.filter(|name| !self.categories.names.contains(name)).map(String::as_str)
    }

    /// Every name that the user has given to a cluster of this column, the newest last.
    #[cfg(feature = "gui")]
    fn user_labels(&self) -> Vec<UserLabel> {
        let mut all =
            self.clustering.as_ref().map(|clustering| clustering.user_labels.clone()).unwrap_or_default();
        for (code, label) in (0..).zip(self.labels()).filter(|(_, label)| label.origin.named_after.is_none())
        {
            match all.iter_mut().find(|known| known.name == label.name) {
                Some(known) => known.colour = label.colour,
                None => {
                    let rows = (0..)
                        .zip(&self.categories.codes)
                        .filter(|&(_, &own)| own == code)
                        .map(|(row, _)| row);
                    all.push(UserLabel { name: label.name, colour: label.colour, rows: rows.collect() });
                }
            }
        }
        all
    }

    /// This column with the labels of `finer` on the rows that have one there. A label whose rows all had the same
    /// label here is named after both, and counts as a part of it.
    #[cfg(feature = "gui")]
    pub fn with_labels_folded_in(&self, finer: &Self) -> Self {
        let mut labels = self.labels();
        let mut codes = self.categories.codes.clone();
        let mut rows_of_label = vec![Vec::new(); finer.colours.len()];
        for (row, &code) in finer.categories.codes.iter().enumerate() {
            if let Some(rows) = rows_of_label.get_mut(code as usize) {
                rows.push(row);
            }
        }
        for (Label { mut name, mut origin, .. }, rows) in finer.labels().into_iter().zip(rows_of_label) {
            let parent_code = self.categories.codes[rows[0]];
            let has_one_parent = rows.iter().all(|&row| self.categories.codes[row] == parent_code);
            origin.coarse_names.clear();
            if let Some(parent) = labels.get(parent_code as usize).filter(|_| has_one_parent) {
                name = format!("{}: {name}", parent.name);
                origin.coarse_names =
                    [std::slice::from_ref(&parent.name), &parent.origin.coarse_names].concat();
                if let Some(columns) = &parent.origin.named_after {
                    origin.named_after.get_or_insert_default().extend_from_slice(columns);
                }
            }
            while labels.iter().any(|other| other.name == name) {
                name.push_str(" (2)");
            }
            let code = push_label(&mut labels, name, origin) as u32;
            for row in rows {
                codes[row] = code;
            }
        }
        self.with_contents(labels, codes)
    }

    /// This column with a number in the place of each automatic name that tells of one of the `dropped` columns.
    pub(super) fn without_names_after(&self, dropped: &[String]) -> Self {
        let mut labels = self.labels();
        for index in 0..labels.len() {
            if labels[index].origin.named_after.iter().flatten().any(|column| dropped.contains(column)) {
                let is_free = |name: &String| labels.iter().all(|other| other.name != *name);
                let name = (index + 1..).map(|number| number.to_string()).find(is_free).unwrap_or_default();
                let origin = LabelOrigin { named_after: Some(Vec::new()), coarse_names: Vec::new() };
                labels[index] = Label { name, origin, ..labels[index] };
            }
        }
        self.with_labels(labels)
    }
}
