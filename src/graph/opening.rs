//! The records that begin a run. Everything is checked first, so a refusal leaves the thread
//! untouched.

use std::collections::HashMap;

use super::{
    chat,
    definition::{Abandoned, Body, Graph, check_not_private},
    doubt,
    invocation::Invocation,
    plan::closing_record,
    question::{Interrupt, OWN_ANSWER_CHECKS},
    record::Record,
    state::{MESSAGES, PRIVATE, Reduced},
    status::Status,
    thread::{Scope, Task, Thread},
    wait::Waiting,
};
use crate::{
    error::{Error, Result, excerpt, quoted},
    json::{Fields, Json, Object},
    settings::Setting,
};

pub enum Start {
    Input {
        input: Json,
        discard_pending: bool,
    },
    /// Answers by interrupt id. With none, the run carries on after a crash, a failure or a stop.
    Resume(Fields),
    /// `updateState`: writes, and runs nothing.
    Edit(Json),
}

impl Start {
    /// From the members `input` and `discardPending` of a request.
    pub fn input(request: &Setting) -> Result<Self> {
        let input = request.get("input").json().unwrap_or_else(Json::null);
        Ok(Self::Input {
            input,
            discard_pending: request.get("discardPending").flag()?,
        })
    }

    pub fn resume(answers: &Setting) -> Result<Self> {
        let answers = answers.json().and_then(|answers| answers.object());
        answers.map(Self::Resume).ok_or_else(|| {
            error!(
                InvalidInput,
                "the answers must be an object, keyed by interrupt id"
            )
        })
    }
}

/// Applies the opening records to `thread`, and gives them.
pub(super) fn open(
    graph: &Graph,
    id: &str,
    thread: &mut Thread,
    start: &Start,
    invocation: Invocation,
    ticket: Option<&String>,
    rewind: Option<Record>,
) -> Result<Vec<Record>> {
    if matches!(start, Start::Resume(_)) {
        check_nodes(graph, id, &thread.root)?;
    }
    check_identity(graph, id, thread)?;
    if let Start::Input { input: given, .. } | Start::Edit(given) = start {
        check_not_private(given)?;
    }
    let mut records = Vec::new();
    let mut add = |thread: &mut Thread, record: Record| {
        records.extend(thread.apply(&record).map(|()| record))
    };
    let nodes = graph.nodes.iter().map(|node| &node.name);
    if thread.length == 0 || thread.keys != graph.keys || !nodes.eq(&thread.nodes) {
        add(thread, graph_record(graph));
    }
    match start {
        Start::Input {
            input,
            discard_pending,
        } => {
            if !discard_pending {
                check_not_paused(id, thread)?;
            }
            invocation.check(graph)?;
            let abandoned = abandoned_tasks(thread);
            let doubts = doubt::in_thread(thread).into_iter();
            let doubted = doubts.filter(|_| invocation.is_chat);
            let doubted = doubted.map(|doubt| doubt.tool().into()).collect();
            let left = chat::left_messages(thread);
            // Work that an unfinished step did complete is kept, unless its writes are why the step
            // failed.
            if thread.root.tasks.iter().any(|task| task.outcome.is_some())
                && let Ok(step) = closing_record(graph, &thread.root, &[])
            {
                add(thread, step);
            }
            if let Some(rewind) = rewind {
                add(thread, rewind);
            } else if !left.is_empty() {
                let update = Object::new().with(MESSAGES, &left).end();
                let reduced = Reduced::default();
                add(thread, Record::Edit { update, reduced });
            }
            if invocation.is_chat {
                chat::check_is_new(&thread.root.state, input)?;
            }
            let input = graph.update_for(&thread.root.state, input, &abandoned)?;
            let (update, reduced) =
                checked_update(graph, thread, input).map_err(|error| error.within("the input"))?;
            add(
                thread,
                Record::Input {
                    update,
                    reduced,
                    invocation: Invocation {
                        rewind: None,
                        ..invocation
                    },
                    ticket: ticket.cloned(),
                    doubted,
                },
            );
        }
        Start::Resume(answers) => {
            let answers = answer_records(graph, thread, answers, invocation.user)?;
            answers
                .into_iter()
                .chain([Record::Resume])
                .for_each(|record| add(thread, record));
        }
        Start::Edit(update) => {
            let (update, reduced) = checked_update(graph, thread, update.clone())?;
            add(thread, Record::Edit { update, reduced });
        }
    }
    Ok(records)
}

pub(super) fn graph_record(graph: &Graph) -> Record {
    Record::Graph {
        name: graph.settings.name.clone(),
        nodes: graph.nodes.iter().map(|node| node.name.clone()).collect(),
        keys: graph.keys.clone(),
    }
}

fn abandoned_tasks(thread: &Thread) -> Vec<Abandoned> {
    // Only writes that must not be repeated are recorded before they are sent. Of any other call,
    // the log can say that it was not sent only if its task never began, or is still waiting for a
    // person.
    let abandoned = |task: &Task| {
        let is_held_back = task.recorded.is_waiting || thread.status() == Status::Stopped;
        let may_have_run =
            !is_held_back || task.child.is_some() || task.recorded.may_have_written();
        Abandoned {
            input: task.target.input.clone(),
            may_have_run,
        }
    };
    thread
        .root
        .tasks
        .iter()
        .filter(|task| task.outcome.is_none())
        .map(abandoned)
        .collect()
}

fn checked_update(graph: &Graph, thread: &Thread, update: Json) -> Result<(Json, Reduced)> {
    let update = if update.is_null() {
        Object::new().end()
    } else {
        update
    };
    thread.root.state.check(&update)?;
    let reduced = graph.reduce(&thread.root.state, &update.fields().entries())?;
    Ok((update, reduced))
}

/// A graph may grow. Without a name to go by, one that has lost keys or shares no node is taken for
/// another.
pub(super) fn check_identity(graph: &Graph, id: &str, thread: &Thread) -> Result<()> {
    let name = &graph.settings.name;
    let changed = graph.keys.iter().find(|(key, ours)| {
        thread
            .root
            .state
            .reducer(key)
            .is_some_and(|theirs| theirs != **ours)
    });
    let lost = thread
        .keys
        .iter()
        .find(|(key, _)| *key != PRIVATE && !graph.keys.contains_key(*key));
    let why = match (changed, lost) {
        _ if thread.length == 0 => return Ok(()),
        _ if thread.name != *name => {
            format!(
                "that one's name is {}, and this one's {}",
                quoted(thread.name.as_deref()),
                quoted(name.as_deref())
            )
        }
        (Some((key, _)), _) => format!("its key \"{key}\" has another reducer"),
        _ if name.is_some() => return Ok(()),
        (_, Some((key, _))) => format!("this one has no key \"{key}\""),
        _ if thread.nodes.is_empty()
            || thread.nodes.iter().any(|node| graph.node(node).is_ok()) =>
        {
            return Ok(());
        }
        _ => format!(
            "its nodes are {}",
            quoted(thread.nodes.iter().map(String::as_str))
        ),
    };
    Err(error!(
        ThreadMismatch,
        "the thread \"{id}\" belongs to another graph: {why}"
    ))
}

fn check_nodes(graph: &Graph, id: &str, scope: &Scope) -> Result<()> {
    for task in scope.tasks.iter().filter(|task| task.outcome.is_none()) {
        let name = &task.target.node;
        match (graph.node(name).map(|node| &node.body), &task.child) {
            (Ok(Body::Subgraph(subgraph) | Body::Mapped(subgraph, _)), Some(child))
                if task.has_subgraph() =>
            {
                check_nodes(subgraph, id, child)?
            }
            (Ok(Body::Function(_)), _) if !task.has_subgraph() => {}
            (Ok(_), None) => {}
            _ => {
                let error = error!(
                    ThreadMismatch,
                    "the thread \"{id}\" is paused at the node \"{name}\", which this graph does not have"
                );
                return Err(error
                    .hint("Put the node back, or give new input with { discardPending: true }."));
            }
        }
    }
    Ok(())
}

fn check_not_paused(id: &str, thread: &Thread) -> Result<()> {
    if Waiting::of(thread).is_some() {
        let error = error!(
            ThreadInterrupted,
            "the thread \"{id}\" is waiting for a time or an event"
        );
        Err(error
            .hint("Pass { ifBusy: \"queue\" } to run after that, or \"replace\" to end the wait."))
    } else if !thread.interrupts().is_empty() {
        Err(error!(
            ThreadInterrupted,
            "the thread \"{id}\" is waiting for an answer"
        ))
    } else if !doubt::in_thread(thread).is_empty() {
        let ended = if thread.end.is_none() {
            "died"
        } else {
            "ended"
        };
        let error = error!(
            ThreadInterrupted,
            "the last run of the thread \"{id}\" {ended} while a write was in flight"
        );
        Err(error.hint("Resume the thread, and say what became of the write. Or pass { discardPending: true }."))
    } else {
        Ok(())
    }
}

fn answer_records(
    graph: &Graph,
    thread: &Thread,
    answers: &Fields,
    user: Option<String>,
) -> Result<Vec<Record>> {
    let mut open = HashMap::new();
    thread.root.each_open_task(&[], &mut |at, task| {
        for interrupt in &task.recorded.interrupts {
            open.insert(interrupt.id.clone(), (at.clone(), interrupt.clone()));
        }
    });
    let mut records = Vec::new();
    for (id, value) in answers.entries() {
        let (at, interrupt) = open
            .get(&id)
            .ok_or_else(|| unknown_interrupt(thread, &id))?;
        check_answer(graph, interrupt, &value)?;
        records.push(Record::Answer {
            at: at.clone(),
            id,
            value,
            user: user.clone(),
        });
    }
    Ok(records)
}

fn unknown_interrupt(thread: &Thread, id: &str) -> Error {
    let open = excerpt(&quoted(
        thread
            .interrupts()
            .iter()
            .map(|interrupt| interrupt.id.as_str()),
    ));
    error!(
        UnknownInterrupt,
        "there is no open interrupt \"{}\"; the open ones are {open}",
        excerpt(id)
    )
}

fn check_answer(graph: &Graph, interrupt: &Interrupt, answer: &Json) -> Result<()> {
    let mut checks = OWN_ANSWER_CHECKS.iter().chain(&graph.answer_checks);
    match checks.find(|check| interrupt.is_checked_by(check)) {
        Some(check) if !(check.accepts)(answer) => {
            let (kind, id, shape) = (check.kind, &interrupt.id, check.shape);
            Err(error!(
                InvalidInput,
                "the {kind} interrupt \"{id}\" is answered with {shape}"
            ))
        }
        _ => Ok(()),
    }
}
