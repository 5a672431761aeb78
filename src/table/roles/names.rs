//! What a column's name says about its role.

use crate::table::{Column, ColumnKind};

/// Words that name a label column, with the likeliest class labels first.
const LABEL_WORDS: &[&str] = &[
    "label",
    "labels",
    "class",
    "target",
    "species",
    "digit",
    "celltype",
    "cluster",
    "clusters",
    "leiden",
    "louvain",
    "churn",
    "diagnosis",
    "outcome",
    "variety",
    "category",
    "group",
    "type",
    "y",
];
/// Words that name a label column if it holds categories. A map that was told the treatment would seem to find it.
const DESIGN_WORDS: &[&str] = &["treatment", "treat", "condition", "arm", "status", "response"];
/// Words that name a label column which makes a worse colouring than any other category.
const WEAK_LABEL_WORDS: &[&str] = &["batch", "fold", "split", "year"];
/// Words that name an id or a code when they end a name.
const ID_WORDS: &[&str] = &[
    "id",
    "idx",
    "uuid",
    "guid",
    "barcode",
    "rowid",
    "rownames",
    "zip",
    "zipcode",
    "postcode",
    "postalcode",
    "postal",
    "plz",
    "phone",
    "telephone",
    "tel",
    "fax",
    "fips",
    "sku",
    "ssn",
    "isbn",
    "ean",
    "upc",
    "geoid",
    "mrn",
    "npi",
    "postleitzahl",
];
/// Things that are numbered to tell them apart, as in "patient number" or "customerid".
const NUMBERED_THINGS: &[&str] = &[
    "account",
    "article",
    "booking",
    "card",
    "case",
    "cell",
    "claim",
    "client",
    "contract",
    "customer",
    "employee",
    "flight",
    "gene",
    "image",
    "invoice",
    "item",
    "line",
    "lot",
    "member",
    "mobile",
    "object",
    "order",
    "part",
    "participant",
    "patient",
    "person",
    "plate",
    "policy",
    "product",
    "receipt",
    "record",
    "reference",
    "respondent",
    "row",
    "sample",
    "serial",
    "session",
    "store",
    "student",
    "subject",
    "ticket",
    "tracking",
    "transaction",
    "user",
];
/// Those of `NUMBERED_THINGS` that name an id by themselves, if the column holds whole numbers.
const UNITS_OF_STUDY: &[&str] =
    &["customer", "participant", "patient", "person", "respondent", "row", "sample", "subject", "user"];
const NUMBER_WORDS: &[&str] = &["number", "num", "no", "nr", "code", "index", "key"];
const DATE_WORDS: &[&str] = &[
    "date",
    "day",
    "dob",
    "birthday",
    "birthdate",
    "born",
    "datum",
    "fecha",
    "time",
    "timestamp",
    "datetime",
    "when",
    "created",
    "updated",
    "modified",
    "collected",
    "month",
    "week",
    "start",
    "started",
    "end",
    "ended",
    "joined",
    "hired",
    "since",
    "deadline",
    "expires",
    "expiry",
];

/// How good a first colouring a column makes. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LabelRank {
    /// The index of the name's word in `LABEL_WORDS`.
    Named(usize),
    Design,
    Category,
    TwoValued,
    Weak,
}

/// The rank that the column's name gives it as a label, if it is the name of one.
pub fn label_rank(column: &Column) -> Option<LabelRank> {
    let mut words = words(&column.name);
    // An export numbers its label columns, as in "cluster_2", and scanpy's users add the resolution: "leiden_0.5".
    if words.first().is_some_and(|first| ["label", "cluster", "leiden", "louvain"].contains(&first.as_str()))
        && words[1..].iter().all(|word| word.parse::<u32>().is_ok())
        && (column.kind != ColumnKind::Number || column.is_whole())
    {
        words.truncate(1);
    }
    let holds_categories = matches!(column.kind, ColumnKind::Category | ColumnKind::Boolean);
    let rank_of = |word: &str| {
        let named = LABEL_WORDS.iter().position(|label| *label == word).map(LabelRank::Named);
        named.or(WEAK_LABEL_WORDS.contains(&word).then_some(LabelRank::Weak))
    };
    match &words[..] {
        [] => None,
        [only] if holds_categories && DESIGN_WORDS.contains(&only.as_str()) => Some(LabelRank::Design),
        [only] => rank_of(only),
        [.., before, last] if ["id", "name", "code"].contains(&last.as_str()) => rank_of(before),
        // "position y" and "sales per year" are measurements.
        [.., last] => rank_of(&words.concat()).or(rank_of(last).filter(|_| last != "y" && last != "year")),
    }
}

/// Whether the name is that of an id or a code, such as a postal code.
pub fn is_named_as_id(column: &Column) -> bool {
    let holds_numbers = !column.holds_text();
    let is_thing = |word: &str| NUMBERED_THINGS.contains(&word);
    let mut words = words(&column.name);
    // "Phone 2", "index_2" and "Unnamed: 0".
    words.pop_if(|last| last.parse::<u32>().is_ok());
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => column.name == "#",
        ["index" | "unnamed" | "row"] | ["index", "level"] | ["id", ..] => true,
        [.., last] if ID_WORDS.contains(last) => true,
        [only] => {
            let is_fused = |suffix: &&str| only.strip_suffix(suffix).is_some_and(is_thing);
            NUMBER_WORDS.iter().chain(&["id"]).any(is_fused)
                || (is_thing(only) && column.name.ends_with('#'))
                || (holds_numbers && (UNITS_OF_STUDY.contains(only) || ["no", "nr", "code"].contains(only)))
        }
        // "body mass index" and "copy number" are measurements.
        [.., before, last] if NUMBER_WORDS.contains(last) => {
            is_thing(before)
                || ID_WORDS.contains(before)
                || (column.kind == ColumnKind::Number && ["no", "nr", "code"].contains(last))
        }
        _ => false,
    }
}

/// Whether the name could be that of an id, but of a measurement too, as with "account", "phone calls" or "ref".
pub fn may_name_an_id(column: &Column) -> bool {
    let words = words(&column.name);
    let hints_at_id = |word: &String| {
        let word = word.trim_end_matches(char::is_numeric);
        ID_WORDS.contains(&word)
            || ["number", "nummer", "num", "ref", "key"].iter().any(|ending| word.ends_with(ending))
    };
    words.iter().any(hints_at_id) || matches!(&words[..], [only] if NUMBERED_THINGS.contains(&only.as_str()))
}

/// Whether the column's name suggests an id or a label.
pub fn is_named_as_id_or_label(column: &Column) -> bool {
    is_named_as_id(column) || label_rank(column).is_some()
}

pub fn is_named_as_date(column: &Column) -> bool {
    let words = words(&column.name);
    let is_date_word = |word: &String| DATE_WORDS.contains(&word.as_str());
    // "steps per day" and "day length" are measurements.
    let names_date =
        words.iter().any(|word| word.ends_with("date")) || words.last().is_some_and(is_date_word);
    (names_date && !words.iter().any(|word| word == "per"))
        || (words.len() > 1 && words.last().is_some_and(|last| last == "at" || last == "on"))
}

/// Whether the name says that the column's vectors are meant as features.
pub fn is_named_as_embedding(column: &Column) -> bool {
    const STEMS: &[&str] = &["emb", "vec", "latent", "feature", "pca", "encoding"];
    let words = words(&column.name);
    words.first().is_some_and(|first| first == "x")
        || words.iter().any(|word| STEMS.iter().any(|stem| word.starts_with(stem)))
}

/// Splits a name into lower-case words: "customerID" and "Customer_id" are both ["customer", "id"]. A word does not
/// end after a capital or a digit, so "HLAType" and "p53ID" each stay one word.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for letter in name.chars() {
        if after_lower_case && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        after_lower_case = letter.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
