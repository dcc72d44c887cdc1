//! One tool that is not the hub's.

use std::rc::Rc;

use crate::{
    agent::{app::AppFunction, approval::ApprovalRule, schema::Schema},
    error::{Result, excerpt},
    graph::Graph,
    host::{Host, Verdict},
    json::{Fields, Json},
};

pub struct Local {
    pub name: String,
    /// What arguments are checked against.
    pub schema: Schema,
    /// What the model is told.
    pub offer: Json,
    pub hints: Hints,
    pub needs_approval: bool,
    /// Each can make a call wait that would not otherwise.
    pub approval_functions: Vec<AppFunction>,
    pub is_repeatable: bool,
    pub body: Body,
}

/// A tool's annotations. The app wrote it, so unlike a server's it is destructive only if it says so.
#[derive(Default)]
pub struct Hints {
    pub read_only: bool,
    pub destructive: bool,
    pub idempotent: bool,
    /// All of them, as they were given.
    pub given: Fields,
}

pub enum Body {
    /// Takes the arguments, and gives an MCP result.
    Function(AppFunction),
    /// The run pauses, and whoever resumes it gives the result.
    Caller,
    /// A sub-agent.
    Agent(Rc<Graph>),
    /// Hands the conversation to the agent of this name.
    Transfer(String),
}

pub fn offer(name: &str, description: Option<&str>, schema: &Json) -> Json {
    object! { "name": name, "description": description.filter(|text| !text.is_empty()), "parameters": schema }.end()
}

/// `properties` is the text of that member.
pub fn object_schema(properties: &str, required: &[&str]) -> Json {
    object! { "type": "object", "properties": Json::trusted(properties.into()), "required": required }.end()
}

impl Local {
    /// One that only reads, and that never waits for approval.
    pub(in crate::agent) fn built_in(
        name: &str,
        description: &str,
        schema: Json,
        body: Body,
    ) -> Self {
        Self {
            name: name.into(),
            offer: offer(name, Some(description), &schema),
            schema: Schema::plain(schema),
            hints: Hints {
                read_only: true,
                ..Hints::default()
            },
            needs_approval: false,
            approval_functions: Vec::new(),
            is_repeatable: true,
            body,
        }
    }

    /// The same tool, for which this rule decides.
    pub(super) fn under(mut self, rule: &ApprovalRule) -> Self {
        self.needs_approval = rule
            .word
            .covers(self.hints.read_only, self.hints.destructive);
        self.approval_functions.extend(rule.function.clone());
        self
    }

    /// Refuses arguments that do not fit the JSON Schema, or that the schema's own check objects
    /// to.
    pub async fn check(&self, host: &dyn Host, arguments: &Json) -> Result<()> {
        let objection = match host.validate(&self.schema.json, arguments, false) {
            Verdict::Invalid(why) => Some(excerpt(&why)),
            Verdict::Valid | Verdict::Unusable(_) => self.schema.own_objection(arguments).await,
        };
        match objection {
            Some(why) => Err(error!(
                InvalidArguments,
                "the arguments of \"{}\" do not fit its schema: {why}", self.name
            )),
            None => Ok(()),
        }
    }

    /// With the hints as the agent takes them.
    pub fn annotations(&self) -> Json {
        let Hints {
            read_only,
            destructive,
            idempotent,
            given,
        } = &self.hints;
        let hints = object! { "readOnlyHint": read_only, "destructiveHint": destructive, "idempotentHint": idempotent };
        given
            .without(&["readOnlyHint", "destructiveHint", "idempotentHint"])
            .and(&hints)
            .end()
    }
}
