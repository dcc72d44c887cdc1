//! An [`Agent`]: its settings once they are checked, with their defaults filled in.

use std::{cell::RefCell, rc::Rc};

use super::{
    app::{AgentRules, AppContext, Middleware, Services},
    approval::ApprovalRule,
    code::CodeMode,
    large::Large,
    output::OutputSchema,
    settings::{AgentSettings, MiddlewareSettings},
    shown::OrderedMessages,
    supplied::Supplied,
    system::System,
    thread_prompt::LastPrompt,
    tools::Local,
};
use crate::{
    error::Result,
    graph::{Context, Graph},
    hub::{Approval, Filter, Hub, Setup},
    model::Models,
    settings::{Count, Positive, Setting},
};

const DEFAULT_MAX_REPEATS: u64 = 3;
const DEFAULT_SEARCH_ABOVE: u64 = 64;

pub(super) struct Agent {
    pub hub: Rc<Hub>,
    pub setup: Rc<Setup>,
    pub rules: Rc<AgentRules>,
    pub system: System,
    /// `None` for a supervisor that only hands out work.
    pub filter: Option<Filter>,
    /// The app's tools, the sub-agents, and the built-in tools that are always offered.
    pub tools: Vec<Rc<Local>>,
    /// Set if its model calls tools from scripts.
    pub code: Option<Rc<CodeMode>>,
    pub approval: ApprovalRule,
    pub max_repeats: usize,
    pub max_tokens: u64,
    pub search_above: u64,
    pub large: Large,
    pub output: Option<OutputSchema>,
    pub tells_instructions: bool,
    /// Whether it takes turns in one conversation with other agents.
    pub shares_conversation: bool,
    is_sub_agent: bool,
    /// Those that it last showed its model.
    pub messages: RefCell<OrderedMessages>,
    pub last_prompt: LastPrompt,
}

/// Where an agent stands among others.
pub(super) struct Position<'a> {
    pub name: &'a str,
    pub is_sub_agent: bool,
    /// The agent that has it among its `handoffs`, and its own setting there.
    pub handed_by: Option<(&'a str, &'a Setting)>,
    /// Builds the graph of one of its `agents`.
    pub sub_agent: &'a dyn Fn(&str, &Setting) -> Result<Rc<Graph>>,
}

impl Agent {
    pub fn read(
        services: &Services,
        supplied: &Supplied,
        settings: &AgentSettings,
        position: &Position,
    ) -> Result<Self> {
        let Services { hub, setup } = services.clone();
        let route = &settings.route;
        if let Some(Err(unknown)) = route.string()?.map(|name| setup.config.route(&name)) {
            return Err(route.mistake(&format!("is wrong: {}", unknown.message)));
        }
        let uses_hub = route.is_set() || !settings.agents.is_set();
        let filter = Filter {
            route: route.string()?,
            ..Filter::default()
        };
        let mut agent = Self {
            rules: Rc::new(read_rules(&setup, supplied, settings, position.name)?),
            system: System::read(&settings.system, supplied)?,
            filter: uses_hub.then_some(filter),
            tools: Vec::new(),
            code: None,
            approval: ApprovalRule::read(&settings.approval, supplied, Approval::Destructive)?,
            max_repeats: settings
                .max_repeats
                .map_or(DEFAULT_MAX_REPEATS, Positive::get) as usize,
            max_tokens: settings.max_tokens.map_or(u64::MAX, Positive::get),
            search_above: settings
                .search_above
                .map_or(DEFAULT_SEARCH_ABOVE, Count::get),
            large: Large::read(&settings.large_results, supplied)?,
            output: OutputSchema::read(&settings.output_schema, supplied, &*setup.host)?,
            tells_instructions: settings.instructions != Some(false),
            shares_conversation: position.handed_by.is_some() || settings.handoffs.is_set(),
            is_sub_agent: position.is_sub_agent,
            messages: RefCell::default(),
            last_prompt: LastPrompt::default(),
            hub,
            setup,
        };
        agent.read_tools(settings, supplied, position)?;
        agent.read_code(&settings.code, supplied)?;
        Ok(agent)
    }

    pub fn name(&self) -> &str {
        &self.rules.name
    }

    /// Whether the run's own tools and costs are this agent's.
    pub fn is_outermost(&self, context: &Context) -> bool {
        !self.is_sub_agent && !context.is_nested()
    }

    pub fn app_context(&self, context: Context) -> AppContext {
        let services = Services {
            hub: self.hub.clone(),
            setup: self.setup.clone(),
        };
        AppContext {
            agent: Some(self.rules.clone()),
            ..AppContext::new(context, Some(services))
        }
    }
}

fn read_rules(
    setup: &Setup,
    supplied: &Supplied,
    settings: &AgentSettings,
    name: &str,
) -> Result<AgentRules> {
    let config = &setup.config;
    let models = match supplied.only_checks {
        true => Models::default(),
        false => {
            let model = settings.model.clone().or(&config.settings.own.model);
            Models::read(&setup.host, &supplied.models, &model, &config.variables)?
        }
    };
    let mut middleware = Vec::new();
    for list in settings
        .outer_middleware
        .iter()
        .chain([&settings.middleware])
    {
        for layer in list.list()? {
            let layer: MiddlewareSettings = layer.decode()?;
            middleware.push(Middleware {
                before_model: supplied.hook(&layer.before_model)?,
                after_model: supplied.hook(&layer.after_model)?,
                before_call: supplied.hook(&layer.before_call)?,
                after_call: supplied.hook(&layer.after_call)?,
            });
        }
    }
    Ok(AgentRules {
        name: name.into(),
        models: Rc::new(models),
        middleware,
        on_usage: supplied.handler(&settings.on_usage)?,
    })
}
