//! Tools under their full names, and the table that calls are routed by.

use std::{
    cell::{Cell, OnceCell},
    rc::Rc,
};

use super::{Approval, names, policy::ToolPolicy, search::Index, spec::Spec};
use crate::{
    error::{Error, Result, excerpt, quoted},
    json::{Json, Object},
    map::Map,
    mcp::Tool,
    spelling::nearest,
};

pub struct Entry {
    pub name: String,
    pub tool: Tool,
    /// Its schema as models are given it, or why there can be none, once an agent has worked that out.
    pub portable: OnceCell<Result<Json, String>>,
    pub(super) spec: Rc<Spec>,
    pub(super) policy: Rc<ToolPolicy>,
    pub(super) is_denied: bool,
    /// Its schema could not be applied, and that has been said.
    pub(super) is_warned_of: Cell<bool>,
}

impl Entry {
    pub(super) fn new(spec: &Rc<Spec>, mut tool: Tool) -> Rc<Self> {
        let policy = spec.policy.for_tool(&tool.name).clone();
        if !spec.policy.trust_annotations {
            (tool.read_only, tool.idempotent, tool.destructive) = (false, false, true);
        }
        tool.description = policy.description.clone().or(tool.description);
        Rc::new(Self {
            name: names::full_name(&spec.policy.prefix, policy.rename.as_ref().unwrap_or(&tool.name)),
            is_denied: !spec.policy.permits(&tool.name),
            is_warned_of: Cell::default(),
            portable: OnceCell::new(),
            spec: spec.clone(),
            policy,
            tool,
        })
    }

    /// The primary's name, even if a replica listed the tool.
    pub fn server(&self) -> &str {
        &self.spec.group
    }

    /// Whether a call may be sent again when it is not known to have run.
    pub fn is_repeatable(&self) -> bool {
        self.policy.repeatable.unwrap_or(self.tool.read_only || self.tool.idempotent)
    }

    /// The config's rule for this tool or its server comes before the caller's `default`.
    pub fn needs_approval(&self, default: Approval) -> bool {
        self.policy.approval.unwrap_or(default).covers(self.tool.read_only, self.tool.destructive)
    }

    pub fn describe(&self, is_available: bool) -> Object {
        let known = object! {
            "name": self.name, "server": self.server(), "originalName": self.tool.name,
            "description": self.tool.description, "inputSchema": self.tool.input_schema, "available": is_available,
            "needsApproval": self.needs_approval(Approval::Never), "repeatable": self.is_repeatable(),
        };
        known.and(&self.tool.rest)
    }
}

#[derive(Default)]
pub struct Table {
    /// What callers see, in the order of the config and then of each server.
    pub listed: Vec<Rc<Entry>>,
    /// One entry for each tool that wants the name. Empty if all such are denied.
    claims: Map<Vec<Rc<Entry>>>,
    index: OnceCell<Index>,
}

impl Table {
    pub fn new(entries: &[Rc<Entry>]) -> Self {
        let mut table = Self::default();
        for entry in entries {
            let claims = table.claims.or_default(&entry.name);
            let is_same = |other: &Rc<Entry>| other.server() == entry.server() && other.tool.name == entry.tool.name;
            match claims.iter_mut().find(|other| is_same(other)) {
                _ if entry.is_denied => {}
                // Of replicas, the primary has the say on what a tool is.
                Some(other) if entry.spec.options.name == entry.server() => *other = entry.clone(),
                Some(_) => {}
                None => claims.push(entry.clone()),
            }
        }
        for claims in table.claims.values() {
            if let [only] = &claims[..] {
                table.listed.push(only.clone());
            }
        }
        table
    }

    pub fn conflicts(&self) -> impl Iterator<Item = Error> {
        self.claims.values().iter().filter(|entries| entries.len() > 1).map(|entries| conflict(entries))
    }

    pub fn find(&self, name: &str) -> Result<Option<Rc<Entry>>> {
        match self.claims.get(name).map(Vec::as_slice) {
            Some([entry]) => Ok(Some(entry.clone())),
            Some([]) => Err(error!(ToolDenied, "the config does not allow the tool \"{name}\"")),
            Some(entries) => Err(conflict(entries)),
            None => Ok(None),
        }
    }

    /// Suggests only what the caller `may_see`.
    pub fn unknown(&self, name: &str, may_see: &dyn Fn(&Entry) -> bool) -> Error {
        let near =
            nearest(name, &mut self.listed.iter().filter(|entry| may_see(entry)).map(|entry| entry.name.as_str()));
        let suggestion =
            if near.is_empty() { String::new() } else { format!("; the nearest names are {}", quoted(near)) };
        error!(UnknownTool, "there is no tool \"{}\"{suggestion}", excerpt(name))
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.listed))
    }
}

fn conflict(entries: &[Rc<Entry>]) -> Error {
    let (name, servers) = (&entries[0].name, quoted(entries.iter().map(|entry| entry.server())));
    error!(NameConflict, "the tool name \"{name}\" is claimed by the servers {servers}, so none of them has it")
}
