//! Turning the catalog that a server gave one user into tools, which that user shares with all
//! others who were given the same.

use std::{collections::HashSet, rc::Rc};

use super::{LastList, Server};
use crate::{
    error::{excerpt, quoted},
    hub::{
        pins::Pins,
        restrictions::AppliedRules,
        tool::{CatalogTool, Owner, Protocol, Source},
    },
    hub_event::{HubEvent, WarningCode},
    json::Json,
    mcp::{ServerDescription, Tool},
};

impl Server {
    /// Replaces the user's tools. Nothing that is kept may point into the text of `list`, since
    /// that would keep this user's whole copy of it in memory.
    pub(super) fn set_tools(
        &self,
        session: &ServerDescription,
        list: &[Json],
        pins: Option<&Pins>,
    ) {
        self.shared
            .list_queue
            .record_size(list.iter().map(|json| json.text().len()).sum());
        let protocol = Protocol::of(session);
        let is_changed = |json| pins.is_some_and(|pins| !pins.covers(&Tool::name_in(json), json));
        let changed: Vec<bool> = list.iter().map(is_changed).collect();
        let is_same = |last: &LastList| {
            Protocol::of(&last.session) == protocol && last.tools == list && last.changed == changed
        };
        if self.last_list.borrow().as_ref().is_some_and(is_same) {
            return;
        }
        let names: Vec<_> = list.iter().map(Tool::name_in).collect();
        let mut applied = AppliedRules::new(&self.shared, &names);
        for (restrictions, is_changed) in applied.by_tool.iter_mut().zip(&changed) {
            restrictions.is_changed = *is_changed;
        }

        let owner = self.shared.as_owner();
        let (mut tools, mut listed) = (
            Vec::with_capacity(names.len()),
            Vec::with_capacity(names.len()),
        );
        for ((json, name), restrictions) in list.iter().zip(&names).zip(applied.by_tool) {
            let source = Source {
                protocol,
                restrictions,
                json: json.clone(),
            };
            let tool = owner
                .pool
                .find(name, &source)
                .or_else(|| self.new_tool(&owner, source, session));
            listed.push(
                tool.as_ref()
                    .map_or_else(|| json.detached(), |tool| tool.source.json.clone()),
            );
            tools.extend(tool);
        }
        let before = self.last_list.replace(Some(LastList {
            session: session.clone(),
            tools: listed,
            changed,
        }));
        self.tools.replace(tools);
        match before {
            Some(_) => self.changes.tools_changed(),
            None => self.changes.servers_changed(),
        }
        applied
            .warnings
            .iter()
            .for_each(|warning| self.client.warn(warning));
        self.compare_with_config();
        self.warn_of_changed();
    }

    fn warn_of_changed(&self) {
        let tools = self.tools.borrow().clone();
        for tool in tools
            .iter()
            .filter(|tool| tool.is_changed() && !tool.is_denied())
        {
            self.client.emit(&HubEvent::Warning {
                message: &tool.refusal_as_changed().message,
                code: Some(WarningCode::ToolChanged),
                tool: Some(&tool.name),
            });
        }
    }

    /// Gives `None`, with a warning, for a tool that cannot be used.
    fn new_tool(
        &self,
        owner: &Rc<Owner>,
        source: Source,
        session: &ServerDescription,
    ) -> Option<Rc<CatalogTool>> {
        let json = source.json.detached();
        let definition = self.client.read_tool(&json, session)?;
        Some(CatalogTool::new(
            owner,
            &self.shared.policy,
            definition,
            Source { json, ..source },
        ))
    }

    /// Warns of rules that name no tool, and of any difference from `expectTools`.
    fn compare_with_config(&self) {
        let (tools, policy) = (self.tools.borrow().clone(), &self.shared.policy);
        let names: Vec<&str> = tools
            .iter()
            .map(|tool| tool.definition.name.as_str())
            .collect();
        self.warn_of_names(
            "`allow`, `deny` and `tools` go by the server's own tool names, and it has none of these",
            policy.unmatched_rules(&names),
        );
        let Some(expected) = &self.shared.expected_tools else {
            return;
        };
        let is_unexpected =
            |name: &&str| policy.permits(name) && !expected.iter().any(|expected| expected == name);
        let unexpected = names.iter().copied().filter(is_unexpected).collect();
        self.warn_of_names("the server has tools that were not expected", unexpected);
        let found: HashSet<String> = names.into_iter().map(String::from).collect();
        let missing = expected
            .iter()
            .map(String::as_str)
            .filter(|name| !found.contains(*name))
            .collect();
        self.warn_of_names("the server lacks expected tools", missing);
    }

    fn warn_of_names(&self, what: &str, names: Vec<&str>) {
        if !names.is_empty() {
            self.client
                .warn(&format!("{what}: {}", excerpt(&quoted(names))));
        }
    }
}
