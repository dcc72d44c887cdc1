//! A thread as its records leave it. Needs none of the graph's code.

use std::{cell::Cell, mem, rc::Rc};

use serde::{Deserialize, Serialize};

use super::{
    invocation::Invocation,
    question::{CallSummary, Interrupt},
    record::{Address, Arrival, Ending, Outcome, Record, START, Target},
    report::{Failure, Place, Position},
    state::{Keys, Reduced, State},
    status::Status,
    task_state::TaskState,
};
use crate::json::{Json, Object};

/// Subgraphs inside subgraphs. Bounds the recursion over a log that came from outside.
pub const MAX_DEPTH: usize = 32;

pub type Writes = Vec<(String, Json)>;

#[derive(Default)]
pub struct Thread {
    pub name: Option<String>,
    pub nodes: Vec<String>,
    pub keys: Keys,
    pub root: Scope,
    /// How the last run ended. `None` while it goes on, and so also after a crash.
    pub end: Option<Ending>,
    /// The failures that were let pass since the last input.
    pub failures: Vec<Failure>,
    /// The `mark` of the last time that it came from a place that is not trusted.
    pub arrival: Option<Json>,
    /// What the last input came with.
    pub invocation: Invocation,
    /// What the effects since the last input have spent.
    pub costs: Vec<Json>,
    /// The answers that said `"remember": "thread"`, which outlive their tasks.
    pub remembered: Vec<Remembered>,
    /// The tools whose writes in doubt a chat went on from.
    pub doubted: Vec<DoubtedTool>,
    /// How many records there are.
    pub length: u64,
    /// The size of those that are stored.
    pub bytes: usize,
    /// How much of the log its last saved [fold](super::fold) covers.
    pub folded: Cell<Extent>,
}

/// A stretch of a log, from its start.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Extent {
    pub segments: u64,
    pub bytes: usize,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DoubtedTool {
    pub name: String,
    /// A person has agreed to a further call, so the doubt ends with this turn.
    is_approved: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Remembered {
    pub question: Interrupt,
    pub answer: Json,
}

/// One graph's progress: the thread's own, or that of a subgraph inside a task. The scope of a
/// function's task has no graph, and its tasks are that function's [nested runs](super::nested).
#[derive(Default)]
pub struct Scope {
    pub state: Rc<State>,
    /// Counts inputs, edits and steps.
    pub step: u64,
    /// The `step` at which `tasks` were planned.
    pub planned_at: u64,
    pub tasks: Vec<Task>,
    /// The nodes of a step that has been applied, while their edges have yet to be followed.
    pub unrouted: Option<Vec<Finished>>,
    pub arrivals: Vec<Arrival>,
    /// Every write of a subgraph, for its parent to apply in turn.
    written: Option<Writes>,
    /// It is a subgraph that began with its parent's state, and not with one of its own.
    pub shares_state: bool,
}

/// A task of a step that has been applied.
#[derive(Clone)]
pub struct Finished {
    pub node: String,
    pub outcome: Outcome,
}

pub struct Task {
    pub target: Target,
    pub outcome: Option<Outcome>,
    /// What its attempts have recorded.
    pub recorded: TaskState,
    pub child: Option<Box<Scope>>,
    /// Set if it is a nested run.
    pub nesting: Option<Nesting>,
}

pub struct Nesting {
    /// The key of the effect that began the run.
    key: String,
    stands_for_node: bool,
}

impl Task {
    fn new(target: Target) -> Self {
        Self {
            target,
            outcome: None,
            recorded: TaskState::default(),
            child: None,
            nesting: None,
        }
    }

    /// Whether it has begun a graph as its node's body, and not from a function.
    pub fn has_subgraph(&self) -> bool {
        self.child
            .as_ref()
            .is_some_and(|child| child.written.is_some())
    }

    /// What the task writes to `state`: its update, or what its subgraph wrote to the keys they
    /// share.
    pub fn writes(&self, state: &State) -> Writes {
        match (&self.outcome, &self.child) {
            (
                Some(Outcome {
                    update: Some(update),
                    ..
                }),
                _,
            ) => update.fields().entries(),
            (Some(Outcome { error: None, .. }), Some(child)) => child.writes_to(state),
            _ => Writes::new(),
        }
    }
}

impl Scope {
    pub fn writes_to(&self, parent: &State) -> Writes {
        self.written
            .iter()
            .flatten()
            .filter(|(key, _)| parent.reducer(key).is_some())
            .cloned()
            .collect()
    }

    fn write(&mut self, writes: Writes, reduced: &Reduced) {
        Rc::make_mut(&mut self.state).apply(&writes, reduced);
        if let Some(written) = &mut self.written {
            written.extend(writes);
        }
        self.step += 1;
    }

    fn start(&mut self) {
        self.tasks.clear();
        self.arrivals.clear();
        self.unrouted = Some(vec![Finished {
            node: START.into(),
            outcome: Outcome::default(),
        }]);
    }

    /// Visits each unfinished task, those inside subgraphs too.
    pub fn each_open_task(&self, at: &[usize], visit: &mut dyn FnMut(&Address, &Task)) {
        for (index, task) in self
            .tasks
            .iter()
            .enumerate()
            .filter(|(_, task)| task.outcome.is_none())
        {
            let at = [at, &[index]].concat();
            visit(&at, task);
            if let Some(child) = &task.child {
                child.each_open_task(&at, visit);
            }
        }
    }

    /// Notes that the answers so far came with a log from outside.
    fn distrust_answers(&mut self) {
        for task in &mut self.tasks {
            task.recorded.distrust_answers();
            task.child
                .iter_mut()
                .for_each(|child| child.distrust_answers());
        }
    }

    pub fn next_nodes(&self) -> Vec<&str> {
        self.tasks
            .iter()
            .filter(|task| task.outcome.is_none())
            .map(|task| task.target.node.as_str())
            .collect()
    }
}

impl Thread {
    pub fn scope(&self, at: &[usize]) -> Option<&Scope> {
        at.iter().try_fold(&self.root, |scope, index| {
            scope.tasks.get(*index)?.child.as_deref()
        })
    }

    pub fn task(&self, at: &[usize]) -> Option<&Task> {
        let (index, parent) = at.split_last()?;
        self.scope(parent)?.tasks.get(*index)
    }

    fn scope_mut(&mut self, at: &[usize]) -> Option<&mut Scope> {
        at.iter().try_fold(&mut self.root, |scope, index| {
            scope.tasks.get_mut(*index)?.child.as_deref_mut()
        })
    }

    fn open_task(&mut self, at: &[usize]) -> Option<&mut Task> {
        let (index, parent) = at.split_last()?;
        self.scope_mut(parent)?
            .tasks
            .get_mut(*index)
            .filter(|task| task.outcome.is_none())
    }

    /// `None` if the record cannot follow those before it.
    pub fn apply(&mut self, record: &Record) -> Option<()> {
        if self.length == 0 && !matches!(record, Record::Graph { .. }) {
            return None;
        }
        match record {
            Record::Graph { name, nodes, keys } => {
                (self.name, self.nodes, self.keys) = (name.clone(), nodes.clone(), keys.clone());
                Rc::make_mut(&mut self.root.state).declare(keys);
            }
            Record::Input {
                update,
                reduced,
                invocation,
                doubted,
                ..
            } => {
                self.doubted.retain(|tool| !tool.is_approved);
                self.doubted.extend(doubted.iter().map(|name| DoubtedTool {
                    name: name.clone(),
                    is_approved: false,
                }));
                self.invocation = invocation.clone();
                self.costs.clear();
                self.root.write(update.fields().entries(), reduced);
                self.root.start();
                self.failures.clear();
                self.end = None;
            }
            Record::Rewind { keep, update } => {
                let state = Rc::make_mut(&mut self.root.state);
                state.keep_messages(*keep);
                state.apply(&update.fields().entries(), &Reduced::default());
            }
            Record::Resume => self.end = None,
            Record::Edit { update, reduced } => {
                self.root.write(update.fields().entries(), reduced);
                self.root
                    .tasks
                    .iter_mut()
                    .for_each(|task| task.recorded.edited_at = self.length + 1);
            }
            Record::Plan {
                at,
                tasks,
                arrivals,
            } => {
                let scope = self.scope_mut(at)?;
                scope.unrouted.take()?;
                scope.tasks = tasks.iter().cloned().map(Task::new).collect();
                (scope.arrivals, scope.planned_at) = (arrivals.clone(), scope.step);
            }
            Record::Step { at, reduced } => {
                let scope = self.scope_mut(at)?;
                let tasks = mem::take(&mut scope.tasks);
                let writes = tasks
                    .iter()
                    .flat_map(|task| task.writes(&scope.state))
                    .collect();
                // The tasks go first: while a subgraph shares the state, writing to it would copy
                // it.
                scope.unrouted = Some(
                    tasks
                        .into_iter()
                        .filter_map(|task| {
                            Some(Finished {
                                node: task.target.node,
                                outcome: task.outcome?,
                            })
                        })
                        .collect(),
                );
                scope.write(writes, reduced);
            }
            Record::Enter { at, keys, state } => self.enter(at, keys, state.as_ref())?,
            Record::Nest {
                at,
                key,
                name,
                keys,
                state,
                stands_for_node,
            } => {
                let nesting = Nesting {
                    key: key.clone(),
                    stands_for_node: *stands_for_node,
                };
                let run = self.nest(at, name, nesting)?;
                self.enter(&run, keys, Some(state))?;
            }
            Record::Done { at, outcome } => {
                let task = self.open_task(at)?;
                task.outcome = Some(outcome.clone());
                task.recorded = TaskState::default();
                let failure = outcome.error.clone().map(|error| Failure {
                    node: task.target.node.clone(),
                    error,
                });
                self.failures.extend(failure);
            }
            Record::Fail { at }
            | Record::Intent { at, .. }
            | Record::Progress { at, .. }
            | Record::Result { at, .. }
            | Record::Wait { at, .. }
            | Record::Pause { at, .. }
            | Record::Answer { at, .. } => {
                let number = self.length + 1;
                self.open_task(at)?.recorded.apply(record, number);
                self.apply_beyond_task(record, number);
            }
            Record::Arrive {
                mark,
                context,
                user,
            } => {
                self.arrival = Some(mark.clone());
                self.root.distrust_answers();
                self.remembered.clear();
                (self.invocation.context, self.invocation.user) = (context.clone(), user.clone());
            }
            Record::End(ending) => self.end = Some(ending.clone()),
        }
        self.length += 1;
        Some(())
    }

    /// What a record about one task means for those above it, and for the thread.
    fn apply_beyond_task(&mut self, record: &Record, number: u64) -> Option<()> {
        match record {
            Record::Result { cost, .. } => self.costs.extend(cost.clone()),
            Record::Intent { at, about, .. } => {
                for end in 2..at.len() {
                    self.note_nested_write(&at[..end], about, number);
                }
            }
            Record::Answer { at, id, value, .. } => {
                // A function that waits on a question of its own must run again to reach this one.
                for end in 1..at.len() {
                    self.open_task(&at[..end])?.recorded.is_waiting = false;
                }
                let question = self.task(at)?.recorded.answers.get(id)?.question.clone()?;
                for tool in &mut self.doubted {
                    tool.is_approved |= value.fields().flag("approved")
                        && question.whole.fields().is("tool", &tool.name);
                }
                if value.fields().is("remember", "thread") {
                    self.remembered.push(Remembered {
                        question,
                        answer: value.clone(),
                    });
                }
            }
            _ => {}
        }
        Some(())
    }

    /// If the task at `at` is a nested run, its effect counts as a write from now on.
    fn note_nested_write(
        &mut self,
        at: &[usize],
        about: &Option<CallSummary>,
        number: u64,
    ) -> Option<()> {
        let key = self.task(at)?.nesting.as_ref()?.key.clone();
        let caller = self.open_task(&at[..at.len() - 1])?;
        let effect = caller.recorded.effects.get_mut(&key)?;
        (effect.holds_write, effect.about, effect.intended_at) = (true, about.clone(), number);
        Some(())
    }

    /// Adds a nested run to the task at `at`, and gives its address.
    fn nest(&mut self, at: &[usize], name: &str, nesting: Nesting) -> Option<Address> {
        let caller = self.open_task(at).filter(|task| !task.has_subgraph())?;
        let runs = &mut caller.child.get_or_insert_default().tasks;
        let (place, key) = (runs.len(), nesting.key.clone());
        runs.push(Task {
            nesting: Some(nesting),
            ..Task::new(Target::node(name))
        });
        caller.recorded.effects.entry(key).or_default().nested_at = Some(place);
        Some([at, &[place]].concat())
    }

    /// A subgraph starts from `given`, or what its task was sent, or else the keys that it shares
    /// with its parent.
    fn enter(&mut self, at: &[usize], keys: &Keys, given: Option<&Json>) -> Option<()> {
        let parent = self
            .scope(at.split_last().filter(|_| at.len() <= MAX_DEPTH)?.1)?
            .state
            .clone();
        let task = self.open_task(at)?;
        let state = match given.or(task.target.input.as_ref()) {
            Some(values) => {
                let mut state = State::default();
                state.declare(keys);
                state.apply(
                    &values.fields().entries(),
                    &Reduced {
                        values: Some(values.clone()),
                        deltas: None,
                    },
                );
                state
            }
            None => State::inheriting(keys, &parent),
        };
        let mut child = Scope {
            state: Rc::new(state),
            written: Some(Writes::new()),
            shares_state: given.is_none() && task.target.input.is_none(),
            ..Scope::default()
        };
        child.start();
        task.child = Some(Box::new(child));
        Some(())
    }

    /// The members that say where an event or a question comes from.
    pub fn place(&self, at: &[usize]) -> Object {
        let tasks = (1..=at.len()).filter_map(|end| self.task(&at[..end]));
        let mut path = Vec::new();
        for task in tasks {
            if task.nesting.as_ref().is_some_and(|run| run.stands_for_node) {
                path.pop();
            }
            path.push(task.target.node.as_str());
        }
        let Some(node) = path.pop() else {
            return Object::new();
        };
        Object::of(&Place {
            node,
            path: (!path.is_empty()).then_some(path),
        })
    }

    /// The same for an event. Its `branch` tells apart subgraphs that have one path and run side
    /// by side.
    pub fn place_of_event(&self, at: &[usize]) -> Object {
        let above = &at[..at.len().saturating_sub(1)];
        let branch = (!above.is_empty()).then(|| Json::encode(above));
        self.place(at).with("branch", &branch)
    }

    pub fn interrupts(&self) -> Vec<Interrupt> {
        let mut interrupts = Vec::new();
        self.root.each_open_task(&[], &mut |_, task| {
            interrupts.extend(task.recorded.interrupts.iter().cloned())
        });
        interrupts
    }

    /// Names a task by the steps and nodes that lead to it, which makes the ids of its interrupts
    /// unique in the thread.
    pub fn path(&self, at: &[usize]) -> String {
        let part = |(depth, index): (usize, &usize)| {
            let scope = self.scope(&at[..depth])?;
            Some(format!(
                "/{}:{}:{index}",
                scope.planned_at,
                scope.tasks.get(*index)?.target.node
            ))
        };
        at.iter().enumerate().filter_map(part).collect()
    }

    pub fn is_finished(&self) -> bool {
        self.root.tasks.is_empty() && self.root.unrouted.is_none()
    }

    /// `running` is all that the log can say of a run with no end; only the lease tells whether it
    /// is alive.
    pub fn status(&self) -> Status {
        match &self.end {
            Some(ending) => ending.status,
            None if self.is_finished() => Status::Done,
            None => Status::Running,
        }
    }

    pub fn position(&self) -> Position<'_> {
        Position {
            interrupts: self.interrupts(),
            step: self.root.step,
            next: self.root.next_nodes(),
            failures: self.failures.iter().collect(),
            reason: self.end.as_ref().and_then(|ending| ending.reason),
            stop: self.end.as_ref().and_then(|ending| ending.stop.as_ref()),
            error: self.end.as_ref().and_then(|ending| ending.error.as_ref()),
        }
    }
}
