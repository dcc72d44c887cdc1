//! What the config allows, and what needs a person's consent.

use std::rc::Rc;

use super::names::could_own;
use crate::{
    condition::{self, Condition},
    error::Result,
    json::Json,
    settings::Setting,
};

/// Which calls wait for a person. A tool with no annotations counts as destructive.
// They are in order: each covers all that the one before it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename_all = "lowercase"))]
pub enum Approval {
    Never,
    Destructive,
    Writes,
    Always,
}

impl Approval {
    const NAMED: [(&str, Self); 4] = [
        ("never", Self::Never),
        ("destructive", Self::Destructive),
        ("writes", Self::Writes),
        ("always", Self::Always),
    ];

    pub fn read(setting: &Setting) -> Result<Option<Self>> {
        setting.choice(&Self::NAMED)
    }

    pub fn covers(self, read_only: bool, destructive: bool) -> bool {
        match self {
            Self::Never => false,
            Self::Destructive => destructive,
            Self::Writes => !read_only,
            Self::Always => true,
        }
    }
}

/// A tool's approval that depends on its arguments. A call waits if all of these hold.
pub struct ApprovalConditions(Vec<Condition>);

impl ApprovalConditions {
    pub fn read(approval: &Setting) -> Result<Self> {
        approval.only("when")?;
        let when = approval.get("when");
        let conditions = when.one_or_list()?;
        when.required(conditions.first())?;
        conditions
            .iter()
            .map(Condition::read)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// A path that the tool's schema does not know is probably a slip, and so counts as holding.
    pub fn may_hold(&self, arguments: &Json, input_schema: &Json) -> bool {
        let properties = input_schema.fields().fields("properties");
        self.0.iter().all(|condition| {
            let mut parts = condition.path.split('.');
            let first = parts.clone().next().unwrap_or_default();
            let value = parts.try_fold(arguments.clone(), |value, part| {
                condition::child(&value, part)
            });
            let is_unknown = value.is_none() && !properties.has(first);
            is_unknown || condition.may_hold(&value.unwrap_or_else(Json::null))
        })
    }
}

pub struct ServerPolicy {
    pub prefix: String,
    /// The primary's, and the server's own, which can only narrow them.
    pub globs: [Globs; 2],
    pub trust_annotations: bool,
    pub default: Rc<ToolPolicy>,
    pub tools: Vec<ToolRule>,
}

pub struct Globs {
    pub allow: Option<Vec<String>>,
    pub deny: Vec<String>,
}

/// One member of the config's `tools`.
pub struct ToolRule {
    pub name: String,
    pub policy: Rc<ToolPolicy>,
    /// What the rule itself demands, without what it takes from its server.
    pub own_approval: Approval,
}

impl ToolRule {
    pub fn restricts(&self) -> bool {
        self.own_approval != Approval::Never
            || !self.policy.schemas.is_empty()
            || self.policy.repeatable == Some(false)
    }
}

#[derive(Clone)]
pub struct ToolPolicy {
    pub timeout_ms: Option<u64>,
    pub approval: Option<Approval>,
    /// If these are set and do not hold, `approval` is waived.
    pub approval_conditions: Option<Rc<ApprovalConditions>>,
    /// Holds besides `approval`, and besides the caller's default.
    pub least_approval: Approval,
    pub repeatable: Option<bool>,
    pub cache_ms: u64,
    /// What arguments must fit, besides the tool's own schema.
    pub schemas: Vec<Json>,
    pub rename: Option<String>,
    pub description: Option<String>,
}

/// How the config restricts one tool of a list.
#[derive(Clone, PartialEq)]
pub struct Restrictions {
    pub is_denied: bool,
    /// Its server is pinned, and it is new or differs from its pin.
    pub is_changed: bool,
    /// The places in [`ServerPolicy::tools`] of the rules that restrict this tool without spelling
    /// its name exactly.
    pub near_rules: Vec<usize>,
}

impl ServerPolicy {
    pub fn denials(&self) -> impl Iterator<Item = &String> {
        self.globs.iter().flat_map(|globs| &globs.deny)
    }

    /// By the rules as they are written. See [`super::restrictions`] for what they were meant to
    /// say.
    pub fn permits(&self, original_name: &str) -> bool {
        let matches =
            |globs: &Vec<String>| globs.iter().any(|pattern| glob(pattern, original_name));
        self.globs
            .iter()
            .all(|globs| globs.allow.as_ref().is_none_or(matches) && !matches(&globs.deny))
    }

    pub fn for_tool(&self, original_name: &str) -> &Rc<ToolPolicy> {
        self.tools
            .iter()
            .find(|rule| rule.name == original_name)
            .map_or(&self.default, |rule| &rule.policy)
    }

    /// A tool's own policy, with what restricts in each of `near_rules` and nothing else of them.
    pub fn tightened(&self, original_name: &str, near_rules: &[usize]) -> Rc<ToolPolicy> {
        let mut policy = self.for_tool(original_name).clone();
        for rule in near_rules.iter().map(|place| &self.tools[*place]) {
            let policy = Rc::make_mut(&mut policy);
            policy.least_approval = policy.least_approval.max(rule.own_approval);
            policy.schemas.extend_from_slice(&rule.policy.schemas);
            if rule.policy.repeatable == Some(false) {
                policy.repeatable = Some(false);
            }
        }
        policy
    }

    /// The names and globs in the rules that fit none of `names`, and so are probably mistakes.
    pub fn unmatched_rules(&self, names: &[&str]) -> Vec<&str> {
        let Globs { allow, deny } = &self.globs[1];
        let mut rules: Vec<&str> = Vec::new();
        for rule in allow
            .iter()
            .flatten()
            .chain(deny)
            .chain(self.tools.iter().map(|rule| &rule.name))
        {
            // A glob may well be there for tools yet to come, unless it was written over full
            // names.
            let is_meant_now =
                !rule.contains('*') || rule.starts_with(&format!("{}__", self.prefix));
            if is_meant_now && !names.iter().any(|name| glob(rule, name)) {
                rules.push(rule);
            }
        }
        rules
    }
}

/// A `routing` group: servers, prefixes, or globs over full names.
pub struct Route {
    pub name: String,
    pub items: Vec<String>,
}

impl Route {
    /// Whether it has a tool by its own name. It also has all tools of the servers that it has.
    pub fn has_tool(&self, full_name: &str) -> bool {
        self.items.iter().any(|item| glob(item, full_name))
    }

    /// Whether one of its names or globs could be that of a tool with this prefix.
    pub fn may_have_tools_of(&self, prefix: &str) -> bool {
        self.items.iter().any(|item| match item.split_once('*') {
            Some((start, _)) => {
                could_own(prefix, start) || prefix.starts_with(start.trim_end_matches('_'))
            }
            None => could_own(prefix, item),
        })
    }

    pub fn has_server(&self, group: &str, prefix: &str) -> bool {
        self.items
            .iter()
            .any(|item| item == prefix || item == group)
    }
}

/// `*` stands for any run of characters.
pub fn glob(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    let middle = rest.strip_suffix(last);
    middle
        .and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}
