//! A graph's nodes and edges, checked once.

use std::{collections::HashMap, rc::Rc};

use serde::Serialize;

use super::{
    channel::Reducer,
    chat,
    context::Context,
    delta,
    invocation::Invocation,
    question::AnswerCheck,
    record::{END, START, Target},
    rewind::Rewinder,
    state::MESSAGES,
    state::{Keys, PRIVATE, Reduced, State},
    thread::Thread,
};
use crate::{
    error::{Result, excerpt, quoted},
    host::{Span, Trace, Work},
    json::{Json, Object},
};

/// An unfinished task that new input drops.
pub struct Abandoned {
    /// What a `Send` gave it.
    pub input: Option<Json>,
    /// False only where the log proves that it has done nothing.
    pub may_have_run: bool,
}

#[derive(Default)]
pub struct Output {
    pub update: Option<Json>,
    /// Where to go, besides where the node's edges lead.
    pub goto: Vec<Target>,
}

pub enum Body {
    Function(Box<dyn Fn(Context) -> Work<'static, Output>>),
    /// Shares with its parent the keys that both have.
    Subgraph(Rc<Graph>),
    /// A subgraph that shares nothing.
    Mapped(Rc<Graph>, Mapping),
}

pub struct Mapping {
    /// Gives the state that the subgraph begins with.
    pub enter: Box<Enter>,
    /// Gives the task's update, from the parent's state, the task's input and the state that the
    /// subgraph ended in.
    pub leave: Box<Leave>,
}

/// What a subgraph's first state can be made from.
pub struct Entering<'a> {
    pub parent: &'a State,
    /// What a `Send` gave the task.
    pub input: Option<&'a Json>,
    /// The run's context.
    pub context: Option<&'a Json>,
}

type Enter = dyn Fn(Entering) -> Result<Json>;
type Leave = dyn Fn(&State, Option<&Json>, &State) -> Result<Json>;

/// Turns a run's input into an update, given the state that it will be applied to and the tasks
/// that it drops.
type Prepare = fn(&State, &Json, &[Abandoned]) -> Result<Json>;
/// More members for a run's result, from its state and its costs.
type Summarize = fn(&State, &[Json]) -> Object;
/// Takes the span above, and the thread's id.
type BeginSpan = Box<dyn Fn(&Trace, &str) -> Span>;
/// Takes a run's tools, and whether the run is a chat's.
type CheckTools = Box<dyn Fn(&Json, bool) -> Result<()>>;
type Title = fn(&State) -> Option<String>;
type Router = Box<dyn Fn(Rc<State>) -> Work<'static, Vec<Target>>>;
type CustomReducer = Box<dyn Fn(Option<Json>, &Json) -> Result<Json>>;

#[derive(Clone, Default)]
pub struct NodeOptions {
    pub retries: u64,
    pub retry_delay_ms: u64,
    pub timeout_ms: Option<u64>,
    pub on_error: Option<String>,
    pub optional: bool,
    /// The nodes that its own `goto` may name.
    pub ends: Vec<String>,
    /// A step of only such nodes does not count towards `max_steps`.
    pub is_uncounted: bool,
}

#[derive(Clone)]
pub struct Settings {
    pub name: Option<String>,
    pub max_steps: u64,
    pub lease_ms: u64,
    pub concurrency: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            name: None,
            max_steps: 100,
            lease_ms: 30_000,
            concurrency: usize::MAX,
        }
    }
}

pub(super) struct Node {
    pub name: String,
    pub body: Body,
    pub options: NodeOptions,
}

pub(super) enum Edge {
    To(String),
    /// Leads on once every one of `branches` has run.
    Join {
        branches: Vec<String>,
        to: String,
    },
    /// With no `targets`, it may lead anywhere.
    Chosen {
        router: Router,
        targets: Option<Vec<String>>,
    },
}

#[derive(Serialize)]
struct Outline<'a> {
    nodes: &'a [&'a str],
    arrows: Vec<Arrow<'a>>,
}

/// One way in which a node may follow another.
#[derive(Serialize)]
struct Arrow<'a> {
    from: &'a str,
    to: &'a str,
    kind: ArrowKind,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum ArrowKind {
    Edge,
    Join,
    Choice,
    Error,
}

#[derive(Default)]
pub struct Graph {
    pub settings: Settings,
    pub(super) keys: Keys,
    pub(super) nodes: Vec<Node>,
    places: HashMap<String, usize>,
    edges: HashMap<String, Vec<Edge>>,
    reducers: Vec<(String, CustomReducer)>,
    prepare: Option<Prepare>,
    /// For the kinds of question that may be put in its threads, by its own nodes or by those of
    /// its subgraphs.
    pub(super) answer_checks: Vec<AnswerCheck>,
    summarize: Option<Summarize>,
    pub(super) begin_span: Option<BeginSpan>,
    pub(super) check_tools: Option<CheckTools>,
    pub(super) rewinder: Option<Rewinder>,
    title: Option<Title>,
}

#[derive(Default)]
pub struct Builder {
    graph: Graph,
    edges: Vec<(String, Edge)>,
}

impl Builder {
    pub fn key(&mut self, key: &str, reducer: Reducer) -> &mut Self {
        self.graph.keys.insert(key.into(), reducer);
        self
    }

    pub fn custom_key(
        &mut self,
        key: &str,
        reducer: impl Fn(Option<Json>, &Json) -> Result<Json> + 'static,
    ) -> &mut Self {
        self.graph.reducers.push((key.into(), Box::new(reducer)));
        self.key(key, Reducer::Custom)
    }

    pub fn node(&mut self, name: &str, options: NodeOptions, body: Body) -> &mut Self {
        self.graph.nodes.push(Node {
            name: name.into(),
            body,
            options,
        });
        self
    }

    pub fn edge(&mut self, from: &str, to: &str) -> &mut Self {
        self.edges.push((from.into(), Edge::To(to.into())));
        self
    }

    pub fn join(&mut self, branches: &[String], to: &str) -> &mut Self {
        self.edges.extend(branches.iter().map(|from| {
            (
                from.clone(),
                Edge::Join {
                    branches: branches.to_vec(),
                    to: to.into(),
                },
            )
        }));
        self
    }

    pub fn router(
        &mut self,
        from: &str,
        targets: Option<Vec<String>>,
        router: impl Fn(Rc<State>) -> Work<'static, Vec<Target>> + 'static,
    ) -> &mut Self {
        self.edges.push((
            from.into(),
            Edge::Chosen {
                router: Box::new(router),
                targets,
            },
        ));
        self
    }

    /// Declares kinds of question that the nodes may put, besides the engine's own.
    pub fn questions(&mut self, checks: &[AnswerCheck]) -> &mut Self {
        self.graph.answer_checks.extend_from_slice(checks);
        self
    }

    pub fn conversation(&mut self, prepare: Prepare, summarize: Summarize) -> &mut Self {
        self.graph.prepare = Some(prepare);
        self.summary(summarize)
    }

    pub fn summary(&mut self, summarize: Summarize) -> &mut Self {
        self.graph.summarize = Some(summarize);
        self
    }

    /// Gives the graph a span of its own, wherever it runs.
    pub(crate) fn span(&mut self, begin: impl Fn(&Trace, &str) -> Span + 'static) -> &mut Self {
        self.graph.begin_span = Some(Box::new(begin));
        self
    }

    /// `check` can refuse the tools that an input comes with, before anything is stored.
    pub fn tool_check(&mut self, check: impl Fn(&Json, bool) -> Result<()> + 'static) -> &mut Self {
        self.graph.check_tools = Some(Box::new(check));
        self
    }

    /// What the engine needs to know of messages, if the state turns out to have them.
    pub fn messages(&mut self, title: Title, rewinder: Rewinder) -> &mut Self {
        (self.graph.title, self.graph.rewinder) = (Some(title), Some(rewinder));
        self
    }

    pub fn build(self, settings: Settings) -> Result<Rc<Graph>> {
        let mut graph = Graph {
            settings,
            ..self.graph
        };
        for (place, node) in graph.nodes.iter().enumerate() {
            if [START, END, ""].contains(&node.name.as_str())
                || graph.places.insert(node.name.clone(), place).is_some()
            {
                return Err(error!(
                    InvalidGraph,
                    "the node name \"{}\" is taken", node.name
                ));
            }
        }
        let has_private = |graph: &Graph| graph.keys.contains_key(PRIVATE);
        let needs_private =
            |node: &Node| matches!(&node.body, Body::Subgraph(subgraph) if has_private(subgraph));
        if !has_private(&graph) && graph.nodes.iter().any(needs_private) {
            graph.keys.insert(PRIVATE.into(), Reducer::Merge);
        }
        for (from, edge) in self.edges {
            if from != START {
                graph.node(&from)?;
            }
            graph.edges.entry(from).or_default().push(edge);
        }
        graph.check_reachable()?;
        Ok(Rc::new(graph))
    }
}

pub(super) fn check_not_private(given: &Json) -> Result<()> {
    match given.fields().exact(PRIVATE) {
        Some(_) => Err(error!(
            InvalidUpdate,
            "the key \"{PRIVATE}\" is Waypost's own"
        )),
        None => Ok(()),
    }
}

impl Graph {
    pub(super) fn node(&self, name: &str) -> Result<&Node> {
        self.places
            .get(name)
            .map(|place| &self.nodes[*place])
            .ok_or_else(|| {
                let known = quoted(self.nodes.iter().map(|node| node.name.as_str()));
                error!(
                    InvalidGraph,
                    "there is no node \"{}\"; the nodes are {known}",
                    excerpt(name)
                )
            })
    }

    pub fn has_messages(&self) -> bool {
        self.keys.get(MESSAGES) == Some(&Reducer::Messages)
    }

    /// The title of a thread that has not been given one.
    pub(super) fn title_of(&self, state: &State) -> Option<String> {
        self.title.filter(|_| self.has_messages())?(state)
    }

    /// What a run's result and `getState` have in common.
    pub(super) fn summary(&self, thread: &Thread) -> Object {
        object! { "state": thread.root.state }.and(&self.summary_without_state(thread))
    }

    pub(super) fn summary_without_state(&self, thread: &Thread) -> Object {
        let partial = thread.end.as_ref().and_then(|end| end.partial.clone());
        Object::of(&thread.position())
            .and(&self.summary_of(&thread.root.state, &thread.costs))
            .and(&chat::pending_member(thread, partial))
    }

    pub(super) fn summary_of(&self, state: &State, costs: &[Json]) -> Object {
        self.summarize
            .map(|summarize| summarize(state, costs))
            .unwrap_or_default()
    }

    /// The update that `input` stands for. It is not checked yet.
    pub(super) fn update_for(
        &self,
        state: &State,
        input: &Json,
        dropped: &[Abandoned],
    ) -> Result<Json> {
        check_not_private(input)?;
        let update = match self.prepare {
            Some(prepare) => prepare(state, input, dropped)?,
            None => input.clone(),
        };
        Ok(if update.is_null() {
            Object::new().end()
        } else {
            update
        })
    }

    /// Checks input that is to run later, as far as that can be done without the state.
    pub(super) fn check_input(&self, input: &Json, invocation: &Invocation) -> Result<()> {
        invocation.check(self)?;
        let mut blank = State::default();
        blank.declare(&self.keys);
        let update = self.update_for(&blank, input, &[])?;
        blank
            .check(&update)
            .map_err(|error| error.within("the input"))
    }

    pub(super) fn edges(&self, from: &str) -> &[Edge] {
        self.edges.get(from).map_or(&[], Vec::as_slice)
    }

    fn arrows<'a>(&'a self, from: &'a str) -> Vec<Arrow<'a>> {
        let arrow = |kind| move |to: &'a String| Arrow { from, to, kind };
        let mut arrows = Vec::new();
        for edge in self.edges(from) {
            match edge {
                Edge::To(to) => arrows.push(arrow(ArrowKind::Edge)(to)),
                Edge::Join { to, .. } => arrows.push(arrow(ArrowKind::Join)(to)),
                Edge::Chosen {
                    targets: Some(targets),
                    ..
                } => arrows.extend(targets.iter().map(arrow(ArrowKind::Choice))),
                Edge::Chosen { targets: None, .. } => arrows.extend(
                    self.nodes
                        .iter()
                        .map(|node| &node.name)
                        .map(arrow(ArrowKind::Choice)),
                ),
            }
        }
        if let Some(options) = self
            .places
            .get(from)
            .map(|place| &self.nodes[*place].options)
        {
            arrows.extend(options.ends.iter().map(arrow(ArrowKind::Choice)));
            arrows.extend(options.on_error.iter().map(arrow(ArrowKind::Error)));
        }
        arrows
    }

    /// The nodes and arrows, for drawing.
    pub fn outline(&self) -> Json {
        let nodes: Vec<_> = self.nodes.iter().map(|node| node.name.as_str()).collect();
        let arrows = [START]
            .iter()
            .chain(&nodes)
            .flat_map(|from| self.arrows(from))
            .collect();
        Json::encode(&Outline {
            nodes: &nodes,
            arrows,
        })
    }

    fn check_reachable(&self) -> Result<()> {
        let (mut reached, mut frontier) = (vec![false; self.nodes.len()], vec![START]);
        while let Some(from) = frontier.pop() {
            for Arrow { to: name, .. } in self
                .arrows(from)
                .into_iter()
                .filter(|arrow| arrow.to != END)
            {
                self.node(name)?;
                if self
                    .places
                    .get(name)
                    .is_some_and(|place| !std::mem::replace(&mut reached[*place], true))
                {
                    frontier.push(name);
                }
            }
        }
        let lost: Vec<_> = self
            .nodes
            .iter()
            .zip(reached)
            .filter(|(_, reached)| !reached)
            .map(|(node, _)| &*node.name)
            .collect();
        if lost.is_empty() {
            Ok(())
        } else {
            Err(error!(
                InvalidGraph,
                "no edge from START leads to {}",
                quoted(lost)
            ))
        }
    }

    /// What the custom reducers make of `writes`.
    pub(super) fn reduce(&self, state: &State, writes: &[(String, Json)]) -> Result<Reduced> {
        if self.reducers.is_empty() {
            return Ok(Reduced::default());
        }
        let (mut values, mut deltas) = (Object::new(), Object::new());
        for (key, reducer) in &self.reducers {
            let mut own_writes = writes
                .iter()
                .filter(|(written_key, _)| written_key == key)
                .peekable();
            if own_writes.peek().is_none() {
                continue;
            }
            let before = state.get(key);
            let after = own_writes
                .try_fold(before.clone(), |value, (_, write)| {
                    reducer(value, write).map(Some)
                })
                .map_err(|error| error.within(&format!("the reducer of \"{key}\"")))?;
            match before
                .zip(after.as_ref())
                .and_then(|(before, after)| delta::between(&before, after))
            {
                Some(delta) => deltas.set(key, &delta),
                None => values.set(key, &after),
            }
        }
        Ok(Reduced {
            values: values.non_empty().map(Object::end),
            deltas: deltas.non_empty().map(Object::end),
        })
    }
}
