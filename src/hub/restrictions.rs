//! Applying a server's `allow`, `deny` and `tools` to the list of tools that it gave.
//!
//! This is done for each list anew, since what a misspelt rule means depends on which tools there
//! are.

use super::{
    near_miss::KnownTools,
    policy::{Restrictions, glob},
    shared::SharedServer,
};
use crate::error::{excerpt, quoted};

/// The config's rules, applied to one list of tools.
pub struct AppliedRules {
    /// In the order of the list.
    pub by_tool: Vec<Restrictions>,
    /// One for each rule that was taken to mean a tool that it does not name.
    pub warnings: Vec<String>,
}

impl AppliedRules {
    pub fn new(shared: &SharedServer, names: &[String]) -> Self {
        let policy = &shared.policy;
        let as_written = |name: &String| Restrictions {
            is_denied: !policy.permits(name),
            is_changed: false,
            near_rules: Vec::new(),
        };
        let mut applied = Self {
            by_tool: names.iter().map(as_written).collect(),
            warnings: Vec::new(),
        };
        if policy.denials().next().is_some() || policy.tools.iter().any(|rule| rule.restricts()) {
            applied.add_near_misses(shared, names);
        }
        applied
    }

    fn add_near_misses(&mut self, shared: &SharedServer, names: &[String]) {
        let known = known_tools(shared, names);
        for rule in shared.policy.denials() {
            let mut missed = known.meant_by(rule);
            missed.retain(|place| !self.by_tool[*place].is_denied);
            for place in &missed {
                self.by_tool[*place].is_denied = true;
            }
            self.warn("`deny`", rule, &missed, names);
        }
        for (index, rule) in shared
            .policy
            .tools
            .iter()
            .enumerate()
            .filter(|(_, rule)| rule.restricts())
        {
            let mut missed = known.meant_by(&rule.name);
            missed.retain(|place| names[*place] != rule.name);
            for place in &missed {
                self.by_tool[*place].near_rules.push(index);
            }
            missed.retain(|place| !glob(&rule.name, &names[*place]));
            self.warn("`tools`", &rule.name, &missed, names);
        }
    }

    fn warn(&mut self, setting: &str, rule: &str, places: &[usize], names: &[String]) {
        if !places.is_empty() {
            let meant = excerpt(&quoted(places.iter().map(|place| names[*place].as_str())));
            self.warnings.push(format!(
                "the restriction \"{rule}\" in {setting} is taken to mean {meant}"
            ));
        }
    }
}

fn known_tools<'a>(shared: &'a SharedServer, names: &'a [String]) -> KnownTools<'a> {
    let policy = &shared.policy;
    let allowed = policy.globs.iter().filter_map(|globs| globs.allow.as_ref());
    let wanted: Vec<&String> = allowed.chain(&shared.expected_tools).flatten().collect();
    let is_wanted = |name: &str| wanted.iter().any(|wanted| *wanted == name);
    let mut known = KnownTools::new(
        &policy.prefix,
        [&shared.group, &shared.options.name],
        names,
        is_wanted,
    );
    for rule in &policy.tools {
        // A misspelt rule renames nothing, but a restriction may still go by the name that it would
        // have given.
        if let Some(rename) = &rule.policy.rename {
            for place in known.meant_by(&rule.name) {
                known.add_name(place, rename);
            }
        }
    }
    known
}
