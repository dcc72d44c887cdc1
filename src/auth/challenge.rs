//! `WWW-Authenticate` (RFC 9110, 11.6.1), which may hold several challenges.

use crate::json::{Fields, Object};

#[derive(Clone, Default)]
pub struct Challenge {
    schemes: Vec<String>,
    /// Those of the Bearer and DPoP challenges.
    parameters: Fields,
}

impl Challenge {
    pub fn parse(header: &str) -> Self {
        let (mut challenge, mut parameters) = (Self::default(), Object::new());
        let mut chars = header.chars().peekable();
        let (mut name, mut word) = (None::<String>, String::new());
        while let Some(char) = chars.next() {
            match char {
                '"' => {
                    while let Some(quoted) = chars.next().filter(|char| *char != '"') {
                        word.extend(if quoted == '\\' { chars.next() } else { Some(quoted) });
                    }
                }
                '=' if name.is_none() => name = Some(std::mem::take(&mut word).to_ascii_lowercase()),
                ' ' | '\t' | ',' => {}
                _ => word.push(char),
            }
            let is_gap = matches!(char, ' ' | '\t') && !matches!(chars.peek(), Some(' ' | '\t' | '='));
            if char == '"' || char == ',' || is_gap && !word.is_empty() || chars.peek().is_none() {
                challenge.add(&mut parameters, name.take(), std::mem::take(&mut word));
            }
        }
        Self { parameters: parameters.fields(), ..challenge }
    }

    fn add(&mut self, parameters: &mut Object, name: Option<String>, word: String) {
        match name {
            Some(name) if self.schemes.last().is_some_and(|scheme| is_ours(scheme)) => parameters.set(&name, &word),
            None if !word.is_empty() => self.schemes.push(word.to_ascii_lowercase()),
            _ => {}
        }
    }

    pub fn is_absent(&self) -> bool {
        self.schemes.is_empty()
    }

    /// It asks for something that OAuth cannot give, such as a password.
    pub fn is_foreign(&self) -> bool {
        !self.is_absent() && !self.schemes.iter().any(|scheme| is_ours(scheme))
    }

    pub fn demands_dpop(&self) -> bool {
        self.schemes == ["dpop"]
    }

    pub fn says(&self, error: &str) -> bool {
        self.parameters.is("error", error)
    }

    pub fn scope(&self) -> Option<String> {
        self.parameters.string("scope").filter(|scope| !scope.is_empty())
    }

    pub fn resource_metadata(&self) -> Option<String> {
        self.parameters.string("resource_metadata")
    }
}

fn is_ours(scheme: &str) -> bool {
    scheme == "bearer" || scheme == "dpop"
}

#[cfg(test)]
mod tests {
    use super::Challenge;

    #[test]
    fn finds_the_bearer_challenge_however_it_is_written() {
        let others = ["", "Basic realm=\"a, scope=\\\"no\\\"\", ", "Negotiate YWJj==, ", "Basic scope=no,"];
        let parameters = ["scope=\"a b\"", "Scope = \"a b\"", "realm=\"\",scope=\"a\\ b\"", "error=x scope=\"a b\""];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let [before, after] = [(); 2].map(|()| random.choice(others).unwrap());
            let url = random.choice(["\"https://a/b?c=d\"", "https://a/b?c=d"]).unwrap();
            let header =
                format!("{before}BEARER {}, resource_metadata={url}, {after}", random.choice(parameters).unwrap());
            let challenge = Challenge::parse(&header);
            assert_eq!(challenge.scope().as_deref(), Some("a b"), "{header}");
            assert_eq!(challenge.resource_metadata().as_deref(), Some("https://a/b?c=d"), "{header}");
        }
        assert!(Challenge::parse("Basic realm=x").is_foreign() && !Challenge::parse("Bearer").is_foreign());
    }
}
