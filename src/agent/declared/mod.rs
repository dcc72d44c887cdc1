//! Graphs declared in JSON, which run with no code of the user's.
//!
//! `settings` says what can be written. [`build`] turns that into a [`Graph`], and checks each name
//! of a node or of a key against a [`Declaration`]. Start reading at [`build`].

mod nodes;
mod router;
mod settings;
mod waits;

use std::rc::Rc;

use indexmap::IndexSet;
use settings::{FlowSettings, GraphDeclaration};

use super::{
    Services, Supplied,
    code::script_graph,
    conversation::{self, MESSAGES},
    template,
    tool_loop::named_agent,
};
use crate::{
    error::{Result, excerpt, quoted},
    graph::{Abandoned, Builder, END, Graph, PRIVATE, Reducer, START, Settings, State},
    hub::code_tool::RUN_CODE,
    json::Json,
    settings::Setting,
};

/// The graph that the config's `graphs` declares under `name`, or the one that runs a gateway's scripts.
pub fn declared_graph(services: &Services, name: &str) -> Result<Rc<Graph>> {
    match &services.setup.hooks.sandbox {
        Some(sandbox) if name == RUN_CODE => script_graph(services, sandbox.clone()),
        _ => build(services, &Supplied::default(), name),
    }
}

/// Finds the mistakes in all declared graphs, but for those in their models.
pub fn check_declarations(services: &Services) -> Result<()> {
    let supplied = Supplied {
        only_checks: true,
        ..Supplied::default()
    };
    let graphs = services.setup.config.settings.own.graphs.entries()?;
    graphs
        .iter()
        .try_for_each(|(name, _)| build(services, &supplied, name).map(|_| ()))
}

/// What the parts of one declaration are checked against.
struct Declaration<'a> {
    services: &'a Services,
    supplied: &'a Supplied,
    keys: IndexSet<String>,
    nodes: IndexSet<String>,
    has_messages: bool,
}

fn build(services: &Services, supplied: &Supplied, name: &str) -> Result<Rc<Graph>> {
    let graphs = &services.setup.config.settings.own.graphs;
    let whole = &graphs.get(name);
    if !whole.is_set() {
        let known = quoted(graphs.entries()?.iter().map(|(name, _)| name.as_str()));
        return Err(error!(
            UnknownGraph,
            "there is no graph \"{}\"; the config declares {known}",
            excerpt(name)
        ));
    }
    match GraphDeclaration::read(whole)? {
        GraphDeclaration::Agent(graph) => {
            named_agent(services, supplied, name, &graph.agent.decode()?, 1)
        }
        GraphDeclaration::Flow { flow, limits } => build_flow(services, supplied, &flow)?
            .build(Settings::with_limits(Some(name.into()), &limits))
            .map_err(|error| whole.mistake(&format!("is not a valid graph: {}", error.message))),
    }
}

fn build_flow(services: &Services, supplied: &Supplied, flow: &FlowSettings) -> Result<Builder> {
    let mut builder = super::graph_builder();
    let mut declaration = Declaration {
        services,
        supplied,
        keys: IndexSet::new(),
        nodes: IndexSet::new(),
        has_messages: false,
    };
    for (key, setting) in flow.state.entries()? {
        let reducer =
            setting.required(setting.choice(&Reducer::NAMED[..Reducer::Custom as usize])?)?;
        builder.key(&key, reducer);
        declaration.has_messages |= key == MESSAGES && reducer == Reducer::Messages;
        declaration.keys.insert(key);
    }
    if declaration.has_messages {
        builder.conversation(prepare, conversation::summarize);
    }
    let nodes = flow.nodes.entries()?;
    declaration
        .nodes
        .extend(nodes.iter().map(|(name, _)| name.clone()));
    for (name, setting) in nodes {
        let (options, body) = declaration.node(&name, &setting)?;
        builder.node(&name, options, body);
    }
    for edge in flow.edges.list()? {
        declaration.add_edge(&mut builder, &edge)?;
    }
    Ok(builder)
}

/// Takes what an agent takes, and also an update with no messages.
fn prepare(state: &State, input: &Json, tasks: &[Abandoned]) -> Result<Json> {
    let fields = input.fields();
    let is_update =
        input.is_null() || input.is_object() && !fields.has(MESSAGES) && !fields.has("role");
    if is_update {
        Ok(input.clone())
    } else {
        conversation::prepare(state, input, tasks)
    }
}

impl Declaration<'_> {
    fn add_edge(&self, builder: &mut Builder, edge: &Setting) -> Result<()> {
        let [from, to] = &edge.list()?[..] else {
            return Err(edge.mistake("must be a pair: [from, to]"));
        };
        let is_start = from.json().is_some_and(|from| from.plain() == "START");
        let from = if is_start {
            vec![START.into()]
        } else {
            self.targets(from)?
        };
        for to in self.targets(to)? {
            match &from[..] {
                [from] => builder.edge(from, &to),
                branches => builder.join(branches, &to),
            };
        }
        Ok(())
    }

    /// A node's name or `END`, or a list of them.
    fn targets(&self, setting: &Setting) -> Result<Vec<String>> {
        let target = |name: String| match &*name {
            "END" | END => Ok(END.into()),
            _ if name == START || self.nodes.contains(&name) => Ok(name),
            _ => {
                let nodes = quoted(self.nodes.iter().map(String::as_str));
                Err(setting.mistake(&format!(
                    "names \"{name}\", but there is no node \"{name}\"; the nodes are {nodes}"
                )))
            }
        };
        setting.strings()?.into_iter().map(target).collect()
    }

    /// Checks the key of the state that `path` begins with.
    fn check_path(&self, setting: &Setting, path: &str) -> Result<()> {
        let key = path.split('.').next().unwrap_or_default();
        if key == PRIVATE || !self.keys.contains(key) && key != template::CONTEXT {
            return Err(
                setting.mistake(&format!("names \"{key}\", which is not a key of the state"))
            );
        }
        Ok(())
    }

    fn template(&self, setting: &Setting) -> Result<Option<Json>> {
        let Some(given) = setting.json() else {
            return Ok(None);
        };
        if given.nests_deeper_than(template::MAX_NESTING) {
            return Err(setting.mistake(&format!(
                "nests deeper than {} levels",
                template::MAX_NESTING
            )));
        }
        template::render(&given, &|path| {
            self.check_path(setting, path).map(|()| None)
        })?;
        Ok(Some(given))
    }
}
