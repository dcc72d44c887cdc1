//! Whole numbers with no 128-bit arithmetic, whose parsing and printing would add to the download.

use super::Json;

const LIMB_DIGITS: usize = 18;
const LIMB: i64 = 10_i64.pow(LIMB_DIGITS as u32);

pub fn parse_whole(text: &str) -> Option<u64> {
    let fits = matches!(text.len(), 1..20) || text.len() == 20 && text <= "18446744073709551615";
    let add = |number: u64, digit: u8| digit.is_ascii_digit().then(|| number * 10 + u64::from(digit - b'0'));
    fits.then(|| text.bytes().try_fold(0, add))?
}

/// The high and the low digits, each with the number's sign.
fn limbs(text: &str) -> Option<[i64; 2]> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (high, low) = digits.split_at_checked(digits.len().saturating_sub(LIMB_DIGITS))?;
    let high = if high.is_empty() { 0 } else { parse_whole(high).filter(|_| high.len() <= LIMB_DIGITS)? };
    Some([high as i64 * sign, parse_whole(low)? as i64 * sign])
}

/// `None` unless both are integers of at most 36 digits.
pub fn exact_sum(a: &Json, b: &Json) -> Option<Json> {
    let (a, b) = (limbs(a.text())?, limbs(b.text())?);
    let (high, low) = (a[0] + b[0] + (a[1] + b[1]) / LIMB, (a[1] + b[1]) % LIMB);
    let borrow = if high.signum() == -low.signum() { high.signum() } else { 0 };
    let (high, low) = (high - borrow, low + borrow * LIMB);
    let sign = if high < 0 || low < 0 { "-" } else { "" };
    let (high, low) = (high.unsigned_abs(), low.unsigned_abs());
    Some(Json::trusted(if high == 0 { format!("{sign}{low}") } else { format!("{sign}{high}{low:018}") }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut number = || random.i128(-10_i128.pow(36) + 1..10_i128.pow(36)) / 10_i128.pow(random.u32(..37));
        for _ in 0..50_000 {
            let (a, b, json) = (number(), number(), |n: i128| Json::trusted(n.to_string()));
            assert_eq!(exact_sum(&json(a), &json(b)), Some(json(a + b)));
            assert_eq!(parse_whole(&a.to_string()), a.to_string().parse().ok());
        }
        assert_eq!(["", "1.5", "18446744073709551616"].map(parse_whole), [None; 3]);
    }
}
