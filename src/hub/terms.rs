//! Cutting text into the terms that a search matches.

use crate::{spelling::is_among, text::lower_case};

/// Words that say nothing of what is wanted, those of asking politely among them.
const STOP_WORDS: &str = "a able about additionally all also am an and any appreciate are as \
    assist at based be because been being both but by can could currently d did do does doing \
    don during each etc for from give greatly had has have he hello help her here hey hi him his \
    how i ideally if in including interested into is it its just kindly let like ll looking m \
    many may me might more much must my need now of on only or other our particular particularly \
    per please possible preferably provide re really regarding related s she should show so some \
    specific specifically such sure t tell than thank thanks that the their them then there \
    these they this those through to too trying us using ve very via want was we well were what \
    when where whether which while who why will with within wondering would you your";
const SUFFIXES: &str =
    "ization ational ation ition ment ness ical ing ity ive ion ize ate er or ed al e";
const SHORTEST_STEM: usize = 4;
/// Words that begin alike are often of one family, in any language.
const PREFIX_LETTERS: usize = 5;
const PREFIX_WEIGHT: f32 = 0.4;

/// Chinese, Japanese, Korean and Thai, where spaces do not mark the words.
fn is_unspaced(c: char) -> bool {
    matches!(
        c as u32,
        0xe00..=0xe7f | 0x3040..=0x30fa | 0x30fc..=0x30ff | 0x3400..=0x9fff
            | 0xac00..=0xd7af | 0xf900..=0xfaff | 0xff66..=0xff9f | 0x20000..=0x323af
    )
}

/// By blocks, since Unicode's own tables would add to the download.
fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c as u32, 0xc0..=0x1fff) && !is_unspaced(c)
}

/// Gives each term with its weight.
pub fn terms(text: &str, take: &mut dyn FnMut(&str, f32)) {
    let text = lower_case(&spaced(text));
    let (mut start, mut before) = (0, None);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let end = at + c.len_utf8();
        if !is_letter(c) {
            word(&text[start.min(at)..at], take);
            start = end;
        }
        if is_unspaced(c) {
            take(&text[at..end], PREFIX_WEIGHT);
            before.inspect(|before| take(&text[*before..end], 1.0));
        }
        before = is_unspaced(c).then_some(at);
    }
}

/// `getHTTPStatus` becomes `get HTTP Status`, and full-width letters plain ones.
pub fn spaced(text: &str) -> String {
    let (mut out, mut last) = (String::new(), ' ');
    for (at, c) in text.char_indices() {
        let begins_word = || {
            text.as_bytes()
                .get(at + 1..at + 3)
                .is_some_and(|next| next.iter().all(u8::is_ascii_lowercase))
        };
        if c.is_ascii_uppercase()
            && (last.is_ascii_lowercase() || last.is_ascii_alphanumeric() && begins_word())
        {
            out.push(' ');
        }
        out.push(if matches!(c as u32, 0xff01..=0xff5e) {
            (c as u32 - 0xfee0) as u8 as char
        } else {
            c
        });
        last = c;
    }
    out
}

fn word(word: &str, take: &mut dyn FnMut(&str, f32)) {
    if word.is_empty() || is_among(word, STOP_WORDS) {
        return;
    }
    take(stem(word), 1.0);
    if let Some((at, last)) = word.char_indices().nth(PREFIX_LETTERS - 1) {
        take(
            &[&word[..at + last.len_utf8()], "*"].concat(),
            PREFIX_WEIGHT,
        );
    }
}

/// A light stemmer for English: one plural, then one suffix.
fn stem(word: &str) -> &str {
    let singular = match word.as_bytes() {
        [_, _, .., b'i', b'e', b's'] => return &word[..word.len() - 3],
        [_, _, .., b'y'] => {
            return &word[..word.len() - 1 - usize::from(word.len() > 5 && word.ends_with("ly"))];
        }
        [.., b's' | b'u' | b'i', b's'] => word,
        [_, _, .., b's'] => &word[..word.len() - 1],
        _ => word,
    };
    let cut = |suffix| {
        singular
            .strip_suffix(suffix)
            .filter(|stem| stem.len() >= SHORTEST_STEM)
    };
    let stem = SUFFIXES.split(' ').find_map(cut).unwrap_or(singular);
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b && b.is_ascii() => &stem[..stem.len() - 1],
        _ => stem,
    }
}

#[cfg(test)]
mod tests {
    fn whole_terms(text: &str) -> Vec<String> {
        let mut found = Vec::new();
        super::terms(text, &mut |term, weight| {
            found.extend((weight == 1.0).then(|| term.to_owned()))
        });
        found
    }

    #[test]
    fn forms_of_a_word_meet() {
        for (a, b) in [
            ("cities", "city"),
            ("running", "run"),
            ("Searches", "search"),
            ("creating", "create"),
            ("ＰＤＦ", "pdf"),
        ] {
            assert_eq!(whole_terms(a), whole_terms(b));
        }
        assert_eq!(
            whole_terms("getHTTPStatus of the 天气预报"),
            ["get", "http", "status", "天气", "气预", "预报"]
        );
    }

    #[test]
    fn any_text_can_be_cut() {
        let alphabet: Vec<char> = "aAsyieİßé天ー・ 🦀\u{301}\u{1041}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String = (0..random.u8(..12))
                .map(|_| random.choice(&alphabet).unwrap())
                .collect();
            assert!(
                whole_terms(&text)
                    .iter()
                    .all(|term| !term.is_empty() && !term.contains(' ')),
                "{text}"
            );
        }
    }
}
