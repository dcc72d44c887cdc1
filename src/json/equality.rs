//! Whether two texts are the same value.

use std::collections::BTreeMap;

use super::Json;

/// What lies deeper must be written alike, so that the stack stays small.
const LEVELS: usize = 64;

impl Json {
    /// Whether `other` is this value too, whatever its white space, its escapes and the order of its
    /// members. Numbers are compared as JavaScript reads them, since it may have written one.
    pub fn says(&self, other: &Json) -> bool {
        self.says_within(other, LEVELS)
    }

    fn says_within(&self, other: &Json, levels: usize) -> bool {
        if self == other || levels == 0 {
            return self == other;
        }
        let is_same = |(one, other): (&Json, &Json)| one.says_within(other, levels - 1);
        if let Some((one, other)) = self.object().zip(other.object()) {
            let lengths = [one.len(), other.len()];
            let [one, other] = [one, other].map(|fields| BTreeMap::from_iter(fields.entries()));
            // Readers disagree on which counts of two members with one name.
            lengths == [one.len(), other.len()]
                && one.keys().eq(other.keys())
                && one.values().zip(other.values()).all(is_same)
        } else if let Some((one, other)) = self.items().zip(other.items()) {
            one.len() == other.len() && one.iter().zip(&other).all(is_same)
        } else if self.is_string() {
            other.string().is_some() && self.string() == other.string()
        } else {
            self.number().is_some() && self.number() == other.number()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn says(one: &str, other: &str) -> bool {
        let [one, other] = [one, other].map(|text| Json::parse(text).unwrap());
        assert_eq!(one.says(&other), other.says(&one));
        one.says(&other)
    }

    #[test]
    fn only_the_way_of_writing_may_differ() {
        assert!(says(
            r#"{"a":[1.0,"\u00e9",null],"b":{}}"#,
            r#"{ "b": { }, "\u0061": [1, "é", null] }"#
        ));
        for (one, other) in [
            ("[1,2]", "[2,1]"),
            ("[1]", "[1,1]"),
            ("1", r#""1""#),
            ("0", "false"),
            ("[]", "{}"),
            (r#"{"a":null}"#, "{}"),
            (r#"{"a":true}"#, r#"{"a":false,"a":true}"#),
        ] {
            assert!(!says(one, other), "{one} {other}");
        }
    }
}
