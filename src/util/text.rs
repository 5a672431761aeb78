//! Numbers and lists as they are written in messages.

/// `1234567` as "1,234,567".
pub fn format_count(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}

/// A count with its noun: "1 row", "2,000 rows".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", format_count(number), if number == 1 { "" } else { "s" })
}

/// The first few of `items`, and how many more there are.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 6;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {} more", format_count(more)),
    }
}

/// A number to at most five significant digits. From 1e4 up to 1e10 it is written out as a whole number, and
/// very large or small numbers get an exponent.
pub fn format_number(number: f64) -> String {
    let rounded: f64 = format!("{number:.4e}").parse().unwrap_or(number);
    match number.abs() {
        0.0 => "0".into(),
        1e4..1e10 => format!("{number:.0}"),
        1e-4..1e4 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// A number to three significant digits.
pub fn format_rounded(number: f64) -> String {
    format_number(format!("{number:.2e}").parse().unwrap_or(number))
}

/// A share from 0 to 1 as a whole percentage. It says "0%" or "100%" only if that is exact.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        percent if percent > 0.0 && percent < 1.0 => "under 1%".into(),
        percent if percent < 100.0 => format!("{:.0}%", percent.min(99.0)),
        _ => "100%".into(),
    }
}

/// A part of a whole: "903 of 2,268, 40%".
pub fn format_part(part: usize, whole: usize) -> String {
    format!(
        "{} of {}, {}",
        format_count(part),
        format_count(whole),
        percent(part as f64 / whole.max(1) as f64)
    )
}

/// Breaks `text` into up to `max_lines` lines of about `max_chars` characters, after a comma or else at a space.
pub fn wrap_lines(text: &str, max_chars: usize, max_lines: usize) -> Vec<String> {
    let fits = |text: &str| text.chars().count() <= max_chars;
    let phrases = text.split_inclusive(", ");
    let pieces = phrases.flat_map(|phrase| {
        if fits(phrase.trim()) { vec![phrase] } else { phrase.split_inclusive(' ').collect() }
    });
    let mut lines = Vec::<String>::new();
    for piece in pieces {
        let is_last_line = lines.len() == max_lines;
        match lines.last_mut() {
            Some(line) if is_last_line || fits(format!("{line}{piece}").trim()) => line.push_str(piece),
            _ => lines.push(piece.into()),
        }
    }
    lines.iter().map(|line| truncate_line(line.trim(), max_chars + max_chars / 2)).collect()
}

/// `text` on one line, cut to `max_chars` characters and an ellipsis if it is longer.
pub fn truncate_line(text: &str, max_chars: usize) -> String {
    let mut chars = text.chars().map(|character| if character.is_control() { ' ' } else { character });
    let head: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() { head + "…" } else { head }
}

/// Tells the user the measured recall of an approximate neighbour search.
pub fn recall_sentence(recall: f32) -> String {
    format!("The approximate search found {:.1}% of a sample's true neighbours.", 100.0 * recall)
}
