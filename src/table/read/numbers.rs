//! Numbers and missing values as people write them.

use super::Decimal;

/// Longer integers do not survive in a float, and are ids in any case.
const MAX_DIGITS: usize = 15;
const CURRENCIES: &[&str] =
    &["US$", "R$", "A$", "C$", "$", "€", "£", "¥", "₹", "₩", "₽", "USD", "EUR", "GBP", "CHF"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub value: f64,
    pub is_integer: bool,
}

/// Whether a cell of any column stands for a missing value.
pub fn is_missing(cell: &str) -> bool {
    const MARKERS: &[&str] =
        &["", "na", "n/a", "#n/a", "#na", "<na>", "n.a.", "nan", "-nan", "null", "(null)", "\\n", "nat"];
    cell.len() <= 6
        && cell != "Na"
        && cell != "Nat"
        && cell != "Nan"
        && MARKERS.iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}

/// Whether a cell stands for a missing value if its column holds numbers. Among words, "none" is a word.
pub fn is_missing_number(cell: &str) -> bool {
    const MARKERS: &[&str] = &[
        "-", "--", "---", "–", "—", "?", ".", "none", "nil", "missing", "unknown", "na", "nd", "n.d.",
        "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#nv",
    ];
    is_missing(cell) || MARKERS.iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}

/// Digits that name something and would be harmed as a number: "007", or 25 of them.
pub fn is_code(cell: &str) -> bool {
    cell.bytes().all(|byte| byte.is_ascii_digit())
        && (cell.len() > MAX_DIGITS || (cell.len() > 1 && cell.starts_with('0')))
}

/// A number as a program writes it: sign, digits, decimal mark and exponent, or an infinity.
#[inline]
pub fn plain(cell: &str, decimal: Decimal) -> Option<Number> {
    let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
    if let Some(whole) = digits.iter().try_fold(0u64, |whole, byte| {
        byte.is_ascii_digit().then(|| whole.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')))
    }) {
        let is_code = digits.len() > MAX_DIGITS || (digits.len() > 1 && digits[0] == b'0');
        let value = if digits.len() < cell.len() { 0.0 - whole as f64 } else { whole as f64 };
        return (!digits.is_empty() && !is_code).then_some(Number { value, is_integer: true });
    }
    let value: f64 = match decimal {
        // Most likely a telephone number, or an offset that `dressed` will take.
        _ if cell.starts_with('+') => return None,
        Decimal::Point => cell.parse().ok()?,
        Decimal::Comma if cell.contains('.') => return None,
        Decimal::Comma => cell.replace(',', ".").parse().ok()?,
    };
    // "1e999" is more likely a hash than an infinity.
    (value.is_finite() || value.is_infinite() && digits[0].is_ascii_alphabetic())
        .then_some(Number { value, is_integer: false })
}

/// A number as a person writes it: with thousands separators, a percent or currency sign, or an
/// accountant's brackets. Also tells whether there was such a sign.
pub fn dressed(cell: &str, decimal: Decimal) -> Option<(Number, bool)> {
    let mut rest = cell.trim();
    let (mut negative, mut has_sign, mut has_unit) = (false, false, false);
    if let Some(inner) = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        (rest, negative, has_sign) = (inner.trim(), true, true);
    }
    // Either may come first: -$5 and $-5.
    for _ in 0..2 {
        if !has_sign
            && let Some(unsigned) = rest.strip_prefix(['-', '−', '–', '+']).or_else(|| rest.strip_suffix('-'))
        {
            (negative, has_sign) = (!rest.starts_with('+'), true);
            rest = unsigned.trim();
        }
        let strip = |unit: &&str| rest.strip_prefix(unit).or_else(|| rest.strip_suffix(unit));
        if !has_unit && let Some(bare) = CURRENCIES.iter().find_map(strip).or_else(|| rest.strip_suffix('%'))
        {
            (rest, has_unit) = (bare.trim(), true);
        }
    }
    let (mark, other_mark) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = rest.split_at(rest.find(mark).unwrap_or(rest.len()));
    let groups: Vec<&str> =
        whole.split([other_mark, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // India groups by two, but for the last three.
        let regular = [2, 3].iter().any(|&size| middle.iter().all(|group| group.len() == size));
        if !(regular
            && last.len() == 3
            && (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups.concat().bytes().all(|byte| byte.is_ascii_digit()))
        {
            return None;
        }
    }
    let number = plain(&(groups.concat() + fraction), decimal).filter(|_| !rest.starts_with('-'))?;
    Some((Number { value: if negative { 0.0 - number.value } else { number.value }, ..number }, has_unit))
}

pub fn looks_numeric(cell: &str) -> bool {
    plain(cell, Decimal::Point).is_some()
        || (is_code(cell) && !cell.is_empty())
        || [Decimal::Point, Decimal::Comma].iter().any(|&decimal| dressed(cell, decimal).is_some())
}

/// The decimal mark under which more of `cells` are numbers, if there is a difference.
pub fn evident_decimal<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Decimal> {
    let lead = |cell| {
        i64::from(dressed(cell, Decimal::Point).is_some())
            - i64::from(dressed(cell, Decimal::Comma).is_some())
    };
    match cells.filter(|cell| cell.contains(['.', ','])).map(lead).sum::<i64>() {
        0 => None,
        1.. => Some(Decimal::Point),
        _ => Some(Decimal::Comma),
    }
}

/// Each cell as a number, leading zeros or not; NaN if it is none.
pub fn numbers_in(cells: &[String]) -> Vec<f64> {
    let decimal = evident_decimal(cells.iter().map(String::as_str)).unwrap_or(Decimal::Point);
    let number =
        |cell: &String| dressed(cell, decimal).map(|(number, _)| number.value).or_else(|| cell.parse().ok());
    cells.iter().map(|cell| number(cell).unwrap_or(f64::NAN)).collect()
}
