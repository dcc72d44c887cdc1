//! Walking over text that is known to be valid JSON, and so need not be checked again.
//!
//! `serde_json` checks the text once. Its readers for values are not used: through their error messages they bring
//! in the parsing and printing of floats, whose tables are a tenth of the download.

/// The length of the string at the start of `bytes`, with its quotes.
pub fn string_length(bytes: &[u8]) -> usize {
    let mut from = 1;
    while let Some(quote) = bytes.get(from..).and_then(|rest| memchr::memchr(b'"', rest)) {
        from += quote + 1;
        if bytes[..from - 1].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0 {
            return from;
        }
    }
    bytes.len()
}

/// The length of the value at the start of `bytes`, and how deep it nests.
pub fn measure(bytes: &[u8]) -> (usize, usize) {
    let (mut at, mut depth, mut deepest) = (0, 0, 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at += string_length(&bytes[at..]) - 1,
            b'[' | b'{' => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b']' | b'}' | b',' | b':' | ..=b' ' if depth == 0 => break,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    (at, deepest)
}

/// The items of an array, or the keys and values of an object in turn.
pub struct Parts<'a>(&'a str);

impl<'a> Parts<'a> {
    pub fn of(container: &'a str) -> Self {
        Self(container.get(1..).unwrap_or_default())
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let start = self.0.bytes().position(|byte| !matches!(byte, b',' | b':' | ..=b' '))?;
        let rest = self.0.get(start..)?;
        let (part, after) = rest.split_at_checked(measure(rest.as_bytes()).0)?;
        self.0 = after;
        (!part.is_empty()).then_some(part)
    }
}

/// What a string literal stands for. A lone surrogate becomes U+FFFD.
pub fn unquote(literal: &str) -> Option<String> {
    let mut rest = literal.strip_prefix('"')?.strip_suffix('"')?;
    let mut text = String::with_capacity(rest.len());
    let unit = |escape: &str| u16::from_str_radix(escape.strip_prefix("\\u")?.get(..4)?, 16).ok();
    while let Some(backslash) = memchr::memchr(b'\\', rest.as_bytes()) {
        let (plain, escape) = rest.split_at_checked(backslash)?;
        text.push_str(plain);
        let (char, length) = match *escape.as_bytes().get(1)? {
            b'u' => {
                let units = [unit(escape)?, escape.get(6..).and_then(unit).unwrap_or(0)];
                let char = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
                (char, 6 * char.len_utf16())
            }
            b'b' => ('\u{8}', 2),
            b'f' => ('\u{c}', 2),
            b'n' => ('\n', 2),
            b'r' => ('\r', 2),
            b't' => ('\t', 2),
            other => (other.into(), 2),
        };
        text.push(char);
        rest = escape.get(length..)?;
    }
    Some(text + rest)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde_json::Value;

    use crate::json::Json;

    fn string(random: &mut Rng) -> String {
        let pieces =
            ["a", "é", "🦀", "\\\\", "\\\"", "\\n", "\\/", "\\b", "\\u00e9", "\\ud83e\\udd80", "]", "{", ",", ":", " "];
        format!("\"{}\"", (0..random.u8(..6)).map(|_| random.choice(pieces).unwrap()).collect::<String>())
    }

    fn value(random: &mut Rng, depth: u8) -> String {
        let space = random.choice(["", " ", "\r\n\t"]).unwrap();
        let (kind, count) = (random.u8(..if depth == 0 { 2 } else { 4 }), random.u8(..4));
        let value = match kind {
            0 => random.choice(["null", "true", "0", "-1.5e+3"]).unwrap().into(),
            1 => string(random),
            2 => format!("[{space}{}]", (0..count).map(|_| value(random, depth - 1)).collect::<Vec<_>>().join(",")),
            _ => {
                let members = (0..count).map(|_| format!("{}{space}:{}", string(random), value(random, depth - 1)));
                format!("{{{}{space}}}", members.collect::<Vec<_>>().join(","))
            }
        };
        format!("{space}{value}{space}")
    }

    fn rebuilt(json: &Json) -> Value {
        match (json.items(), json.object(), json.string()) {
            (Some(items), ..) => items.iter().map(rebuilt).collect(),
            (_, Some(fields), _) => fields.0.iter().map(|(key, value)| (key.clone(), rebuilt(value))).collect(),
            (.., Some(text)) => text.into(),
            _ => json.text().parse().unwrap(),
        }
    }

    #[test]
    fn reads_what_serde_json_reads() {
        for seed in 0..20_000 {
            let text = value(&mut Rng::with_seed(seed), 4);
            assert_eq!(rebuilt(&Json::parse(text.as_str()).unwrap()), text.parse::<Value>().unwrap(), "{text}");
        }
    }

    #[test]
    fn a_lone_surrogate_costs_one_character() {
        assert_eq!(super::unquote(r#""a\ud83eb\udd80\ud83e\u0041""#).unwrap(), "a\u{fffd}b\u{fffd}\u{fffd}A");
    }
}
