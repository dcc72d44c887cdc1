//! A server's tool under its full name and the config's policy, and the pool in which users share
//! one copy of it.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeMap,
    rc::{Rc, Weak},
};

use super::{
    bm25::Terms,
    names,
    policy::{Approval, Restrictions, ServerPolicy, ToolPolicy},
};
use crate::{
    error::Error,
    json::{Json, Object},
    mcp::{Continuation, ProtocolVersion, ServerDescription, Tool, TransportKind},
};

/// A tool as the hub offers it. Users who were given the same tool share one of these, so it must
/// hold nothing that is one user's.
pub struct CatalogTool {
    /// The full name, which callers use.
    pub name: String,
    /// What the server says of it, less what the config overrides.
    pub definition: Tool,
    /// Its schema as models are given it, or why there can be none, once an agent has needed that.
    pub portable: OnceCell<Result<Json, String>>,
    /// What a search matches, once there has been one.
    pub(super) terms: OnceCell<Terms>,
    pub(super) source: Source,
    pub(super) owner: Rc<Owner>,
    pub(super) policy: Rc<ToolPolicy>,
    /// The app has been warned that its schema cannot be applied.
    pub(super) has_schema_warning: Cell<bool>,
}

/// What a tool needs to know of the server that listed it.
pub(super) struct Owner {
    pub name: String,
    /// The name of its primary, or its own.
    pub group: String,
    pub prefix: String,
    pub validates_arguments: bool,
    pub trusts_annotations: bool,
    pub pool: Rc<Pool>,
}

/// All that a [`CatalogTool`] is made from. On one server, equal sources give equal tools.
#[derive(PartialEq)]
pub(super) struct Source {
    pub protocol: Protocol,
    pub restrictions: Restrictions,
    /// The tool as the server wrote it.
    pub json: Json,
}

/// The revision and the transport that a tool was listed over, which decide how it is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Protocol {
    pub version: Option<ProtocolVersion>,
    pub transport: Option<TransportKind>,
}

impl Protocol {
    pub fn of(session: &ServerDescription) -> Self {
        Self {
            version: session.protocol_version,
            transport: session.transport,
        }
    }
}

/// One round of a call, as it is handed from the hub down to a server.
#[derive(Clone, Copy)]
pub(super) struct ToolCall<'a> {
    pub tool: &'a Rc<CatalogTool>,
    pub arguments: &'a Json,
    pub from: Continuation<'a>,
}

impl CatalogTool {
    /// Makes the tool, and adds it to its owner's pool.
    pub(super) fn new(
        owner: &Rc<Owner>,
        server: &ServerPolicy,
        mut definition: Tool,
        source: Source,
    ) -> Rc<Self> {
        let policy = server.tightened(&definition.name, &source.restrictions.near_rules);
        if !server.trust_annotations {
            (
                definition.read_only,
                definition.idempotent,
                definition.destructive,
            ) = (false, false, true);
        }
        definition.description = policy.description.clone().or(definition.description);
        let tool = Rc::new(Self {
            name: names::full_name(
                &server.prefix,
                policy.rename.as_ref().unwrap_or(&definition.name),
            ),
            has_schema_warning: Cell::default(),
            portable: OnceCell::new(),
            terms: OnceCell::new(),
            source,
            owner: owner.clone(),
            policy,
            definition,
        });
        owner.pool.add(&tool);
        tool
    }

    /// The primary's name, even if a replica listed the tool.
    pub fn server(&self) -> &str {
        &self.owner.group
    }

    /// False if the config says that its server's annotations count for nothing.
    pub fn trusts_annotations(&self) -> bool {
        self.owner.trusts_annotations
    }

    /// False if the config distrusts its server's schemas.
    pub fn validates_arguments(&self) -> bool {
        self.owner.validates_arguments
    }

    pub(super) fn is_denied(&self) -> bool {
        self.source.restrictions.is_denied
    }

    pub(super) fn is_changed(&self) -> bool {
        self.source.restrictions.is_changed
    }

    /// Whether callers may see and call it.
    pub(super) fn is_offered(&self) -> bool {
        !self.is_denied() && !self.is_changed()
    }

    pub(super) fn refusal_as_changed(&self) -> Error {
        let mut error = error!(
            ToolChanged,
            "the tool \"{}\" is new or has changed since its server was pinned, and is withheld until that is accepted",
            self.name
        );
        error.server = Some(self.server().into());
        error
    }

    /// Whether a call may be sent again when it is not known to have run.
    pub fn is_repeatable(&self) -> bool {
        self.policy
            .repeatable
            .unwrap_or(self.definition.read_only || self.definition.idempotent)
    }

    /// The config's rule for this tool or its server comes before the caller's `default`. With no
    /// `arguments`, this says whether any call may need approval.
    pub fn needs_approval(&self, default: Approval, arguments: Option<&Json>) -> bool {
        let Self {
            policy, definition, ..
        } = self;
        let conditions = policy.approval_conditions.as_ref().zip(arguments);
        let approval = match conditions {
            Some((conditions, arguments))
                if !conditions.may_hold(arguments, &definition.input_schema) =>
            {
                Approval::Never
            }
            _ => policy.approval.unwrap_or(default),
        };
        approval
            .max(policy.least_approval)
            .covers(definition.read_only, definition.destructive)
    }

    /// The server's annotations, with the hints as the hub takes them.
    pub fn annotations(&self) -> Json {
        let definition = &self.definition;
        let hints = object! {
            "readOnlyHint": definition.read_only,
            "destructiveHint": definition.destructive,
            "idempotentHint": definition.idempotent,
        };
        let given = definition.rest.clone().fields().fields("annotations");
        given
            .without(&["readOnlyHint", "destructiveHint", "idempotentHint"])
            .and(&hints)
            .end()
    }

    /// The server's own members pass through unread, beside those that the hub adds.
    pub(super) fn describe(&self, is_available: bool) -> Object {
        let known = object! {
            "name": self.name,
            "server": self.server(),
            "originalName": self.definition.name,
            "description": self.definition.description,
            "inputSchema": self.definition.input_schema,
            "available": is_available,
            "needsApproval": self.needs_approval(Approval::Never, None),
            "repeatable": self.is_repeatable(),
        };
        known.and(&self.definition.rest)
    }
}

impl Drop for CatalogTool {
    fn drop(&mut self) {
        self.owner.pool.forget_dropped(&self.definition.name);
    }
}

/// The tools of one server that any user has, by the server's own names for them.
///
/// A user gets a tool from here only by showing its whole text, as the server gave it to them. So
/// users share the memory, and never the right to see a tool. The pool keeps no tool alive.
#[derive(Default)]
pub struct Pool(RefCell<BTreeMap<String, Vec<Weak<CatalogTool>>>>);

impl Pool {
    pub(super) fn find(&self, name: &str, source: &Source) -> Option<Rc<CatalogTool>> {
        self.0
            .borrow()
            .get(name)?
            .iter()
            .filter_map(Weak::upgrade)
            .find(|tool| tool.source == *source)
    }

    fn add(&self, tool: &Rc<CatalogTool>) {
        self.0
            .borrow_mut()
            .entry(tool.definition.name.clone())
            .or_default()
            .push(Rc::downgrade(tool));
    }

    fn forget_dropped(&self, name: &str) {
        let mut by_name = self.0.borrow_mut();
        let Some(variants) = by_name.get_mut(name) else {
            return;
        };
        variants.retain(|variant| variant.strong_count() > 0);
        if variants.is_empty() {
            by_name.remove(name);
        }
    }
}
