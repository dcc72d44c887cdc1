//! Tools under their full names, and the table that calls are routed by.

use std::rc::Rc;

use super::{
    Approval, names,
    policy::{ServerPolicy, ToolPolicy},
};
use crate::{
    error::{Error, Result, excerpt, quoted},
    json::ToJson,
    map::Map,
    mcp::Tool,
};

pub struct Entry {
    pub name: String,
    pub server: String,
    pub tool: Tool,
    pub(super) prefix: String,
    pub(super) policy: ToolPolicy,
    denied: bool,
}

impl Entry {
    pub(super) fn new(server: &str, policy: &ServerPolicy, mut tool: Tool) -> Self {
        if !policy.trust_annotations {
            (tool.read_only, tool.idempotent, tool.destructive) = (false, false, true);
        }
        Self {
            name: names::full_name(&policy.prefix, &tool.name),
            server: server.into(),
            prefix: policy.prefix.clone(),
            policy: policy.for_tool(&tool.name),
            denied: !policy.permits(&tool.name),
            tool,
        }
    }

    /// Whether a call may be sent again when it is not known to have run.
    pub fn is_repeatable(&self) -> bool {
        self.policy.repeatable.unwrap_or(self.tool.read_only || self.tool.idempotent)
    }

    /// The config's rule for this tool or its server comes before the caller's `default`.
    pub fn needs_approval(&self, default: Approval) -> bool {
        match self.policy.approval.unwrap_or(default) {
            Approval::Never => false,
            Approval::Destructive => self.tool.destructive,
            Approval::Writes => !self.tool.read_only,
            Approval::Always => true,
        }
    }

    pub(super) fn is_denied(&self) -> bool {
        self.denied
    }
}

impl ToJson for Entry {
    fn write_json(&self, out: &mut String) {
        let known = object! {
            "name": self.name, "server": self.server, "originalName": self.tool.name,
            "description": self.tool.description, "inputSchema": self.tool.input_schema,
        };
        known.and(&self.tool.rest).write_json(out);
    }
}

pub struct Table {
    /// What callers see, in the order of the config and then of each server.
    pub listed: Vec<Rc<Entry>>,
    claims: Map<Vec<Rc<Entry>>>,
    denied: Vec<Rc<Entry>>,
}

impl Table {
    pub fn new(entries: Vec<Rc<Entry>>) -> Self {
        let (denied, mut listed): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.denied);
        let mut claims: Map<Vec<_>> = Map::default();
        for entry in &listed {
            claims.or_default(&entry.name).push(entry.clone());
        }
        listed.retain(|entry| claims.or_default(&entry.name).len() == 1);
        Self { listed, claims, denied }
    }

    pub fn conflicts(&self) -> impl Iterator<Item = &Vec<Rc<Entry>>> {
        self.claims.values().iter().filter(|entries| entries.len() > 1)
    }

    pub fn find(&self, name: &str) -> Result<Option<Rc<Entry>>> {
        match self.claims.get(name).map(Vec::as_slice) {
            Some([entry]) => Ok(Some(entry.clone())),
            Some(entries) => Err(conflict(name, entries)),
            None if self.denied.iter().any(|entry| entry.name == name) => {
                Err(error!(ToolDenied, "the config does not allow the tool \"{name}\""))
            }
            None => Ok(None),
        }
    }

    pub fn unknown(&self, name: &str) -> Error {
        let near = names::nearest(name, self.listed.iter().map(|entry| entry.name.as_str()));
        let suggestion =
            if near.is_empty() { String::new() } else { format!("; the nearest names are {}", quoted(near)) };
        error!(UnknownTool, "there is no tool \"{}\"{suggestion}", excerpt(name))
    }
}

pub fn conflict(name: &str, entries: &[Rc<Entry>]) -> Error {
    let servers = quoted(entries.iter().map(|entry| entry.server.as_str()));
    error!(NameConflict, "the tool name \"{name}\" is claimed by the servers {servers}, so none of them has it")
}
