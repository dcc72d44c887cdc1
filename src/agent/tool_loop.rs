//! The agent as a graph: the model, then its tool calls side by side, then the model again.

use std::rc::Rc;

use futures::FutureExt;

use super::{
    app::Services,
    conversation::{self, MESSAGES},
    handoff::Roster,
    nodes::{MODEL, TOOLS},
    options::{Agent, Position},
    settings::AgentSettings,
    supplied::Supplied,
    team, telemetry, tool_node, tools,
};
use crate::{
    error::Result,
    graph::{Body, END, Graph, NodeOptions, PRIVATE, Reducer, RunLimits, START, Settings},
    settings::{Positive, Setting},
};

const DEFAULT_MAX_STEPS: u64 = 25;
const MAX_TEAM_DEPTH: usize = 8;

pub fn agent_graph(
    services: &Services,
    supplied: &Supplied,
    options: &Setting,
) -> Result<Rc<Graph>> {
    let settings: AgentSettings = options.decode()?;
    named_agent(
        services,
        supplied,
        settings.name.as_deref().unwrap_or("agent"),
        &settings,
        1,
    )
}

/// `depth` is 1 for an agent with no supervisor, 2 for its sub-agents, and so on.
pub(super) fn named_agent(
    services: &Services,
    supplied: &Supplied,
    name: &str,
    settings: &AgentSettings,
    depth: usize,
) -> Result<Rc<Graph>> {
    let mut reader = RosterReader {
        services,
        supplied,
        is_sub_agent: depth > 1,
        agents: Vec::new(),
    };
    reader.add(name, settings, None, depth)?;
    let roster = Rc::new(Roster(reader.agents));
    let mut builder = super::graph_builder();
    // Users count calls of the model.
    let uncounted = NodeOptions {
        is_uncounted: true,
        ..NodeOptions::default()
    };
    let members = sub_agents(&roster, &settings.handoffs)?;
    let mut ends = vec![TOOLS.into(), END.into()];
    ends.extend(roster.0[0].output.as_ref().map(|_| MODEL.into()));
    ends.extend(members.iter().map(|(member, _)| member.clone()));
    let [for_model, for_tools, for_check] = [(); 3].map(|()| roster.clone());
    let model_node = Body::Function(Box::new(move |context| {
        for_model
            .active(&context.state())
            .call_model(context)
            .boxed_local()
    }));
    let tool_node = Body::Function(Box::new(move |context| {
        tool_node::call_tool(for_tools.clone(), context).boxed_local()
    }));
    let (services, span_name) = (services.clone(), name.to_owned());
    builder
        .key(MESSAGES, Reducer::Messages)
        .key(PRIVATE, Reducer::Merge)
        .conversation(conversation::prepare, conversation::summarize)
        .span(move |parent, thread| telemetry::agent_span(&services, &span_name, parent, thread))
        .tool_check(move |tools, is_chat| {
            for_check
                .0
                .iter()
                .try_for_each(|agent| agent.read_run_tools(tools, is_chat).map(|_| ()))
        })
        .node(
            MODEL,
            NodeOptions {
                ends,
                ..NodeOptions::default()
            },
            model_node,
        )
        .node(TOOLS, uncounted.clone(), tool_node)
        .edge(START, MODEL)
        .edge(TOOLS, MODEL);
    for (member, body) in members {
        builder
            .node(&member, uncounted.clone(), body)
            .edge(&member, MODEL);
    }
    let limits = RunLimits {
        max_steps: None,
        lease_ms: settings.lease_ms,
        concurrency: settings.concurrency,
    };
    let max_steps = settings.max_steps.map_or(DEFAULT_MAX_STEPS, Positive::get);
    builder.build(Settings {
        max_steps,
        ..Settings::with_limits(Some(name.into()), &limits)
    })
}

/// The node of each sub-agent that any of the roster has, by its name.
fn sub_agents(roster: &Roster, handoffs: &Setting) -> Result<Vec<(String, Body)>> {
    let mut members: Vec<(String, Body)> = Vec::new();
    for agent in &roster.0 {
        for tool in &agent.tools {
            let tools::Body::Agent(graph) = &tool.body else {
                continue;
            };
            if members.iter().any(|(name, _)| *name == tool.name) {
                return Err(
                    handoffs.mistake(&format!("has a second sub-agent named \"{}\"", tool.name))
                );
            }
            members.push((tool.name.clone(), team::delegation(agent, graph.clone())));
        }
    }
    Ok(members)
}

/// Reads an agent, and all that it may hand its conversation to.
struct RosterReader<'a> {
    services: &'a Services,
    supplied: &'a Supplied,
    is_sub_agent: bool,
    agents: Vec<Rc<Agent>>,
}

impl RosterReader<'_> {
    fn add(
        &mut self,
        name: &str,
        settings: &AgentSettings,
        handed_by: Option<(&str, &Setting)>,
        depth: usize,
    ) -> Result<()> {
        let below = |setting: &Setting| match depth {
            MAX_TEAM_DEPTH => {
                Err(setting.mistake(&format!("is more than {MAX_TEAM_DEPTH} agents deep")))
            }
            _ => setting.decode::<AgentSettings>(),
        };
        let (services, supplied) = (self.services, self.supplied);
        let position = Position {
            name,
            is_sub_agent: self.is_sub_agent,
            handed_by,
            sub_agent: &|member, setting| {
                named_agent(
                    services,
                    supplied,
                    member,
                    &below(setting)?.under(settings),
                    depth + 1,
                )
            },
        };
        self.agents.push(Rc::new(Agent::read(
            services, supplied, settings, &position,
        )?));
        for (other, setting) in settings.handoffs.entries()? {
            if self.agents.iter().any(|agent| agent.name() == other) {
                return Err(setting.mistake(&format!("is a second agent named \"{other}\"")));
            }
            let of_the_run =
                ["maxSteps", "leaseMs", "concurrency", "name"].map(|key| setting.get(key));
            if let Some(misplaced) = of_the_run.iter().find(|setting| setting.is_set()) {
                return Err(misplaced
                    .mistake("holds for the whole run")
                    .hint("Set it on the first agent."));
            }
            let own = below(&setting)?.in_place_of(settings);
            self.add(&other, &own, Some((name, &setting)), depth + 1)?;
        }
        Ok(())
    }
}
