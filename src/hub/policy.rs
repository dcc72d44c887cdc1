//! What the config allows, and what needs a person's consent.

use super::Entry;
use crate::{error::Result, settings::Setting};

/// Which calls wait for approval.
#[derive(Clone, Copy, PartialEq)]
pub enum Approval {
    Never,
    Destructive,
    Writes,
    Always,
}

impl Approval {
    pub fn read(setting: &Setting) -> Result<Option<Self>> {
        use Approval::*;
        setting.choice(&[("never", Never), ("destructive", Destructive), ("writes", Writes), ("always", Always)])
    }
}

pub struct ServerPolicy {
    pub prefix: String,
    pub required: bool,
    pub allow: Option<Vec<String>>,
    pub deny: Vec<String>,
    pub trust_annotations: bool,
    pub approval: Option<Approval>,
    pub tools: Vec<(String, ToolPolicy)>,
}

#[derive(Clone, Copy, Default)]
pub struct ToolPolicy {
    pub timeout_ms: Option<u64>,
    pub approval: Option<Approval>,
    pub repeatable: Option<bool>,
}

impl ServerPolicy {
    pub fn permits(&self, original_name: &str) -> bool {
        let matches = |globs: &Vec<String>| globs.iter().any(|pattern| glob(pattern, original_name));
        self.allow.as_ref().is_none_or(matches) && !matches(&self.deny)
    }

    pub fn for_tool(&self, original_name: &str) -> ToolPolicy {
        let own = self.tools.iter().find(|tool| tool.0 == original_name).map(|tool| tool.1).unwrap_or_default();
        ToolPolicy { approval: own.approval.or(self.approval), ..own }
    }
}

/// A `routing` group: prefixes, or globs over full names.
pub struct Route(pub Vec<String>);

impl Route {
    pub fn covers(&self, entry: &Entry) -> bool {
        self.0.iter().any(|item| *item == entry.prefix || glob(item, &entry.name))
    }
}

/// `*` stands for any run of characters.
fn glob(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    let middle = rest.strip_suffix(last);
    middle.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
