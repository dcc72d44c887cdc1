//! Code mode: a model's script calls the tools, and each of those calls is a [`Call`] like any other.
//!
//! A paused script is not kept. It is run again from its start, on the results that the thread has
//! recorded, and its [turns](turn) say in which order it got them. [`run`] drives a script, with its
//! open calls in a [`queue`], and [`report`] says what came of it. [`offer`] is an agent's side of all
//! this, and [`graph`] a gateway's.
//!
//! Start reading at [`run`].

mod graph;
mod offer;
mod queue;
mod report;
mod run;
mod turn;

use std::{collections::HashSet, rc::Rc};

pub use graph::script_graph;

use super::{
    app::AppContext,
    approval::ApprovalRule,
    call::{Call, Chooser, Chosen},
    template::MAX_NESTING,
    tools::Local,
};
use crate::{
    error::{Result, excerpt},
    host::{Sandbox, ScriptCall},
    json::Json,
};

/// Where scripts run, and which tools they have.
pub(super) struct CodeMode {
    sandbox: Rc<dyn Sandbox>,
    locals: Vec<Rc<Local>>,
    reach: Reach,
    route: Option<String>,
    approval: ApprovalRule,
}

/// Which of the route's tools a script may call.
enum Reach {
    All,
    Only(HashSet<String>),
}

impl CodeMode {
    /// Fixes the call's identity, and does nothing else yet.
    fn begin_call(&self, app: &AppContext, asked: &ScriptCall) -> Result<Call> {
        let tool = &asked.tool;
        let local = self.locals.iter().find(|local| local.name == *tool);
        if matches!(&self.reach, Reach::Only(tools) if local.is_none() && !tools.contains(tool)) {
            return Err(error!(
                UnknownTool,
                "there is no tool \"{}\"",
                excerpt(tool)
            ));
        }
        let is_fit = |given: &Json| given.is_object() && !given.nests_deeper_than(MAX_NESTING);
        let arguments = Json::parse(&asked.arguments).ok().filter(is_fit);
        let arguments = arguments.ok_or_else(|| {
            error!(
                InvalidArguments,
                "\"{}\" takes one object, at most {MAX_NESTING} levels deep",
                excerpt(tool)
            )
        })?;
        let chosen = Chosen {
            by: Chooser::Script,
            approval: self.approval.clone(),
            route: self.route.clone(),
            local: local.cloned(),
        };
        Call::chosen(app, tool, arguments, chosen)
    }
}
