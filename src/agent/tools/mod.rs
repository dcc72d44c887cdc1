//! The tools that an agent has besides the hub's: the app's own, those that the caller answers, its
//! sub-agents and handoffs, and those built in.

mod follow_ups;
mod local;
mod memory;
mod resources;
mod search;

use std::rc::Rc;

use futures::{FutureExt, future};

use local::Hints;
pub use local::{Body, Local, object_schema, offer};
pub use search::{call_offer, real_call, search_offer, unwrap};

pub use crate::hub::search_tools::{CALL, is_for_search, servers_of};

use super::{
    approval::ApprovalRule,
    large,
    nodes::{MODEL, TOOLS},
    options::{Agent, Position},
    question::text_result,
    schema::Schema,
    settings::{AgentSettings, LocalToolSettings},
    supplied::Supplied,
};
use crate::{
    error::{Code, Result},
    graph::{Context, END, Invocation, START},
    hub::is_valid_name,
    json::{Json, Object},
    model::portable,
    settings::Setting,
};

pub const READ_RESULT: &str = "read_result";
/// What a tool has for its `run`, if the caller answers it.
const BY_CALLER: &str = "caller";
const MAX_RUN_TOOLS: usize = 64;
const MAX_RUN_TOOLS_BYTES: usize = 256 << 10;

impl Agent {
    pub(super) fn local(&self, name: &str) -> Option<&Rc<Local>> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub(super) fn read_tools(
        &mut self,
        settings: &AgentSettings,
        supplied: &Supplied,
        position: &Position,
    ) -> Result<()> {
        if self.large.is_on {
            self.tools.push(Rc::new(self.result_reader()));
        }
        if settings.resources == Some(true) {
            self.tools.extend(self.resource_tools().map(Rc::new));
        }
        if settings.memory == Some(true) {
            self.tools.extend(self.memory_tools().map(Rc::new));
        }
        if settings.follow_ups == Some(true) {
            self.tools.extend(self.follow_up_tools().map(Rc::new));
        }
        for (name, setting) in settings.agents.each()? {
            if [MODEL, TOOLS, START, END].contains(&&*name) {
                return Err(setting.mistake("has the name of a node of the agent's"));
            }
            let about = setting.read_part()?.description.unwrap_or_default();
            let description =
                format!("Hands a task to the agent \"{name}\", and gives its answer. {about}");
            let properties = r#"{"task":{"type":"string","description":"What to do, with all that it needs to know: it does not see this conversation."}}"#;
            let graph = (position.sub_agent)(&name, &setting)?;
            let tool = Local::built_in(
                &name,
                description.trim(),
                object_schema(properties, &["task"]),
                Body::Agent(graph),
            );
            self.add_tool(&setting, tool)?;
        }
        self.add_transfers(settings, position)?;
        for setting in settings.tools.list()? {
            self.add_tool(&setting, self.read_tool(&setting, supplied)?)?;
        }
        Ok(())
    }

    fn result_reader(&self) -> Local {
        let page_bytes = self.large.page_bytes();
        let body = Body::Function(Rc::new(move |arguments, app| {
            let page = large::page(&app.context.state(), &arguments.fields(), page_bytes);
            future::ready(page.map(|page| text_result(&page))).boxed_local()
        }));
        let description = "Reads a large result by its handle, from a byte offset or from the next place that has the text `find`.";
        let properties = r#"{"handle":{"type":"string"},"offset":{"type":"integer"},"length":{"type":"integer"},"find":{"type":"string"}}"#;
        Local::built_in(
            READ_RESULT,
            description,
            object_schema(properties, &["handle"]),
            body,
        )
    }

    fn add_transfers(&mut self, settings: &AgentSettings, position: &Position) -> Result<()> {
        let transfer = |tool: &str, description: &str, to: &str| {
            Local::built_in(
                tool,
                description.trim(),
                object_schema("{}", &[]),
                Body::Transfer(to.into()),
            )
        };
        for (name, setting) in settings.handoffs.each()? {
            let about = setting.read_part()?.description.unwrap_or_default();
            let description =
                format!("Hands this conversation over to the agent \"{name}\". {about}");
            self.add_tool(
                &setting,
                transfer(&format!("transfer_to_{name}"), &description, &name),
            )?;
        }
        if let Some((name, setting)) = position.handed_by {
            let description = format!(
                "Hands this conversation back to the agent \"{name}\", for what is not your field."
            );
            // The first agent's name may be any text.
            let plain: String = name
                .chars()
                .filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c))
                .take(40)
                .collect();
            self.add_tool(
                setting,
                transfer(&format!("transfer_back_to_{plain}"), &description, name),
            )?;
        }
        Ok(())
    }

    pub(super) fn add_tool(&mut self, setting: &Setting, tool: Local) -> Result<()> {
        self.check_name(setting, &tool.name)?;
        self.tools.push(Rc::new(tool));
        Ok(())
    }

    fn check_name(&self, setting: &Setting, name: &str) -> Result<()> {
        if !is_valid_name(name) {
            return Err(setting
                .mistake("has a name that models refuse")
                .hint("Use up to 64 letters, digits, _ and -, with no digit first."));
        }
        if self.local(name).is_some() || is_for_search(name) {
            return Err(setting.mistake(&format!("is a second tool named \"{name}\"")));
        }
        Ok(())
    }

    fn read_tool(&self, setting: &Setting, supplied: &Supplied) -> Result<Local> {
        let tool: LocalToolSettings = setting.decode()?;
        let body = match (
            supplied.function(&tool.run, Code::ToolFailed),
            tool.run.json(),
        ) {
            (Some(function), _) => Body::Function(function),
            (None, Some(run)) if run.plain() == BY_CALLER => Body::Caller,
            (None, Some(_)) => return Err(tool.run.mistake("must be a function")),
            (None, None) => {
                return Err(tool
                    .run
                    .mistake("is missing")
                    .hint("For a tool that the caller answers, use tool()."));
            }
        };
        let schema = Schema::read(&tool.input_schema, supplied)?
            .unwrap_or_else(|| Schema::plain(Object::new().end()));
        let portable = portable(&schema.json)
            .and_then(|schema| self.rules.models.accept(schema))
            .map_err(|why| setting.mistake(&format!("cannot be used: {why}")))?;
        // Any key is allowed here, but it must be an object.
        tool.annotations.entries()?;
        let annotations = tool.annotations.read_part()?;
        let hints = Hints {
            read_only: annotations.read_only == Some(true),
            destructive: annotations.destructive == Some(true),
            idempotent: annotations.idempotent == Some(true),
            given: tool.annotations.members(),
        };
        let rule = ApprovalRule::read(&tool.approval, supplied, self.approval.word)?;
        let local = Local {
            offer: offer(&tool.name, tool.description.as_deref(), &portable),
            name: tool.name,
            schema,
            // Putting a question does nothing that could be done twice.
            is_repeatable: matches!(body, Body::Caller)
                || tool
                    .repeatable
                    .unwrap_or(hints.read_only || hints.idempotent),
            hints,
            needs_approval: false,
            approval_functions: Vec::from_iter(self.approval.function.clone()),
            body,
        };
        Ok(local.under(&rule))
    }

    /// The tools that a run was given for its own duration. A chat's come from its client, whose
    /// mistakes cost only the tool.
    pub(super) fn read_run_tools(&self, tools: &Json, is_chat: bool) -> Result<Vec<Rc<Local>>> {
        let (settings, mut read) = (
            Setting::new("tools", Some(tools.clone())).list()?,
            Vec::<Rc<Local>>::new(),
        );
        if settings.len() > MAX_RUN_TOOLS || tools.text().len() > MAX_RUN_TOOLS_BYTES {
            return Err(error!(
                LimitExceeded,
                "a run takes at most {MAX_RUN_TOOLS} tools, of {MAX_RUN_TOOLS_BYTES} bytes together"
            ));
        }
        for setting in &settings {
            match self.read_run_tool(setting, &read) {
                Ok(tool) => read.push(Rc::new(tool)),
                Err(mistake) if is_chat => self.setup.warn(&format!(
                    "a tool of the chat's client is left out: {}",
                    mistake.message
                )),
                Err(mistake) => return Err(mistake),
            }
        }
        Ok(read)
    }

    fn read_run_tool(&self, setting: &Setting, others: &[Rc<Local>]) -> Result<Local> {
        let tool = self.read_tool(setting, &Supplied::default())?;
        self.check_name(setting, &tool.name)?;
        if self.hub.claims_name(&tool.name) || others.iter().any(|other| other.name == tool.name) {
            return Err(setting.mistake(&format!("is a second tool named \"{}\"", tool.name)));
        }
        Ok(tool)
    }

    /// They are checked anew, since the app or the hub may have gained a tool of the same name.
    pub(super) fn run_tools(&self, context: &Context) -> Result<Vec<Rc<Local>>> {
        let Invocation { tools, is_chat, .. } = context.invocation();
        match tools.filter(|_| self.is_outermost(context)) {
            Some(tools) => self.read_run_tools(&tools, is_chat),
            None => Ok(Vec::new()),
        }
    }
}
