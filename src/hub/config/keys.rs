//! What is made of a key that is not a setting: a warning, or an error if it seems to restrict.

use super::{root_settings::RootSettings, server_settings::ServerConfig};
use crate::{
    error::{Error, Result},
    settings::{Setting, names_of},
    spelling::{is_among, plain, slips},
};

/// A key that would quietly lift a restriction if it were dropped.
struct Restriction {
    key: &'static str,
    /// What other clients call it.
    aliases: &'static str,
}

const RESTRICTIONS: [Restriction; 11] = [
    Restriction {
        key: "deny",
        aliases: "denied block blocked blacklist exclude excluded disabledtools disabletools disallow disallowed \
                  forbid forbidden banned ignoretools ignoredtools hidetools hiddentools",
    },
    Restriction {
        key: "allow",
        aliases: "allowed whitelist include included enabledtools enabletools onlytools permitted toolfilter",
    },
    Restriction {
        key: "approval",
        aliases: "approve confirm confirmation",
    },
    Restriction {
        key: "schema",
        aliases: "inputschema jsonschema argumentschema",
    },
    Restriction {
        key: "trustAnnotations",
        aliases: "",
    },
    Restriction {
        key: "tools",
        aliases: "toolconfig toolsettings",
    },
    Restriction {
        key: "repeatable",
        aliases: "",
    },
    Restriction {
        key: "disabled",
        aliases: "",
    },
    Restriction {
        key: "replicaOf",
        aliases: "replica",
    },
    Restriction {
        key: "pin",
        aliases: "pin pins pinned pinning",
    },
    Restriction {
        key: "threadsPerUser",
        aliases: "peruserthreads userthreads",
    },
];

/// Words that people put around a key, as in `requiresApproval` and `denyList`.
const WORDS_BEFORE: &str = "requires require needs need tools tool";
const WORDS_AFTER: &str = "tools tool list names required";
/// A shorter alias is one slip away from words that mean something else.
const SHORTEST_MISSPELT_ALIAS: usize = 7;
/// So is a shorter key, as `pin` is from `ping` and `bin`.
const SHORTEST_MISSPELT_KEY: usize = 4;

/// A warning for each key that is not `known`, unless one seems to be meant as a restriction.
pub fn warnings(setting: &Setting, known: &[&str]) -> Result<Vec<Error>> {
    if setting.switch().is_some() {
        return Ok(Vec::new());
    }
    check_restrictions(setting, known)?;
    // Keys such as "//" and "_comment" are how people write comments in JSON.
    let is_unknown =
        |key: &str| !known.contains(&key) && !matches!(plain(key).as_str(), "" | "comment");
    let unknown = setting
        .entries()?
        .into_iter()
        .filter(|(key, _)| is_unknown(key));
    Ok(unknown
        .map(|(key, value)| value.unknown_key(&key, known))
        .collect())
}

/// Fails for a key that is not `known`, and seems to be meant as a restriction.
pub fn check_restrictions(setting: &Setting, known: &[&str]) -> Result<()> {
    for (key, value) in setting
        .entries()?
        .iter()
        .filter(|(key, _)| !known.contains(&key.as_str()))
    {
        let word = plain(key);
        let hint = match RESTRICTIONS.iter().find(|restriction| restriction.is_meant_by(&word)) {
            Some(restriction) => restriction.hint(known),
            // Only a server or a tool has `approval`, and only those can be withheld.
            None if known.contains(&"approval") && withholds(&word, value) => {
                "Leave a server out with `disabled`, and a tool with `deny`. For consent, set `approval`.".into()
            }
            None => continue,
        };
        return Err(value.mistake("is not a setting").hint(&hint));
    }
    Ok(())
}

/// Switches that restrict in one position, and are harmless in the other.
fn withholds(word: &str, value: &Setting) -> bool {
    match value.switch() {
        Some(true) => is_among(word, "readonly hidden"),
        Some(false) => is_misspelling(word, "enabled") || is_among(word, "active idempotent"),
        None => false,
    }
}

impl Restriction {
    fn is_meant_by(&self, word: &str) -> bool {
        let without_before = WORDS_BEFORE
            .split(' ')
            .find_map(|before| word.strip_prefix(before))
            .unwrap_or(word);
        let core = WORDS_AFTER
            .split(' ')
            .find_map(|after| without_before.strip_suffix(after));
        [word, core.unwrap_or(without_before)]
            .iter()
            .any(|word| self.is_called(word))
    }

    fn is_called(&self, word: &str) -> bool {
        let is_alias = |alias: &str| {
            word == alias || alias.len() >= SHORTEST_MISSPELT_ALIAS && slips(word, alias) == 1
        };
        self.key.len() >= SHORTEST_MISSPELT_KEY && is_misspelling(word, &plain(self.key))
            || self.aliases.split_whitespace().any(is_alias)
    }

    fn hint(&self, known: &[&str]) -> String {
        let key = self.key;
        if known.contains(&key) {
            return format!("Did you mean `{key}`?");
        }
        if names_of::<RootSettings>().contains(&key) {
            return format!("`{key}` belongs at the top of the config.");
        }
        let owner = if ServerConfig::keys().contains(&key) {
            "server"
        } else {
            "tool"
        };
        format!("`{key}` belongs inside the entry of a {owner}.")
    }
}

fn is_misspelling(word: &str, key: &str) -> bool {
    // Two slips could make nearly any short word of another.
    let allowed = if word.len() >= 4 && word.bytes().next() == key.bytes().next() {
        2
    } else {
        1
    };
    slips(word, key) <= allowed
}
