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

/// Whether writing the number back would lose something that may tell it from another.
pub fn has_other_spellings(cell: &str) -> bool {
    (cell.contains('.') && cell.ends_with('0')) || cell.contains('E')
}

/// Whether a cell is missing, or a number as a program would print it. Its spelling then tells no more than its
/// value, which cannot be said of `1.10`, `+1555` or `10E2`.
pub fn is_ordinary_spelling(cell: &str) -> bool {
    let are_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = cell.strip_prefix('-').unwrap_or(cell);
    let (mantissa, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "+0"));
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, "0"));
    let is_ordinary = are_digits(whole)
        && are_digits(fraction)
        && (whole == "0" || !whole.starts_with('0'))
        && (fraction == "0" || !fraction.ends_with('0'))
        && exponent.strip_prefix(['+', '-']).is_some_and(are_digits);
    is_ordinary
        || is_missing(cell)
        || ["inf", "infinity"].iter().any(|word| unsigned.eq_ignore_ascii_case(word))
}

/// The simplest kind of number at the start of `bytes`, and its length: a sign, up to 15 digits,
/// and at most one decimal `mark`. Dividing two exact floats rounds as a full parser would.
#[inline(always)]
pub fn leading(bytes: &[u8], mark: u8) -> Option<(Number, usize)> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let start = usize::from(*bytes.first()? == b'-');
    let mut digits = 0i64;
    let mut take_digits = |mut at: usize| {
        while let Some(digit @ 0..=9) = bytes.get(at).map(|byte| byte.wrapping_sub(b'0')) {
            digits = digits.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        at
    };
    let whole_end = take_digits(start);
    let is_integer = bytes.get(whole_end) != Some(&mark);
    let end = if is_integer { whole_end } else { take_digits(whole_end + 1) };
    let (whole_digits, decimals) = (whole_end - start, (end - whole_end).saturating_sub(1));
    if whole_digits == 0
        || whole_digits + decimals > MAX_DIGITS
        || (is_integer && whole_digits > 1 && bytes[start] == b'0')
    {
        return None;
    }
    let signed = (if start == 0 { digits } else { -digits }) as f64;
    Some((Number { value: if is_integer { signed } else { signed / POWERS[decimals] }, is_integer }, end))
}

/// A number as a program writes it: sign, digits, decimal mark and exponent, or an infinity.
pub fn plain(cell: &str, decimal: Decimal) -> Option<Number> {
    let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
    match leading(cell.as_bytes(), decimal.byte()) {
        Some((number, length)) if length == cell.len() => return Some(number),
        _ if digits.iter().all(u8::is_ascii_digit) => return None,
        _ => {}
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
