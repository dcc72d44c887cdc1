//! The one check of what a caller may do. `worker.access` and the app's `authorize` must both agree.

use wasm_bindgen::JsValue;

use super::{
    access::Wanted,
    identity::{Caller, Identity},
    rules::Rules,
};
use crate::{
    agent::is_about_a_call,
    error::{Code, Error, Result, excerpt},
    hub::{CatalogTool, Hub},
    json::{Json, Object},
    settings::worker::{AccessAction, AccessThreads},
};

type InRoute<'a> = Box<dyn Fn(&str) -> bool + 'a>;

/// One thing that a caller wants to do.
pub struct Deed<'a> {
    /// Never `Approve`, which follows from `interrupts` and `is_approved`.
    action: AccessAction,
    graph: Option<&'a str>,
    server: Option<&'a str>,
    tool: Option<&'a str>,
    is_in_route: Option<InRoute<'a>>,
    /// Those that a resume answers.
    interrupts: Option<Vec<Json>>,
    is_approved: bool,
    /// The name of the event that is sent.
    event: Option<&'a str>,
    is_schedule: bool,
}

impl<'a> Deed<'a> {
    pub fn of(action: AccessAction) -> Self {
        Self {
            action,
            graph: None,
            server: None,
            tool: None,
            is_in_route: None,
            interrupts: None,
            is_approved: false,
            event: None,
            is_schedule: false,
        }
    }

    pub fn on_graph(action: AccessAction, graph: Option<&'a str>) -> Self {
        Self {
            graph,
            ..Self::of(action)
        }
    }

    pub fn resume(graph: &'a str, interrupts: Vec<Json>) -> Self {
        Self {
            interrupts: Some(interrupts),
            ..Self::on_graph(AccessAction::Run, Some(graph))
        }
    }

    pub fn send(graph: Option<&'a str>, event: &'a str) -> Self {
        Self {
            event: Some(event),
            ..Self::on_graph(AccessAction::Run, graph)
        }
    }

    pub fn schedule(graph: &'a str) -> Self {
        Self {
            is_schedule: true,
            ..Self::on_graph(AccessAction::Run, Some(graph))
        }
    }

    pub fn login(server: Option<&'a str>) -> Self {
        Self {
            server,
            ..Self::of(AccessAction::Login)
        }
    }

    /// A request straight to a server: for a tool, or with none for a resource or a prompt.
    pub fn call(
        server: Option<&'a str>,
        tool: Option<&'a str>,
        is_in_route: impl Fn(&str) -> bool + 'a,
    ) -> Self {
        Self {
            server,
            tool,
            is_in_route: Some(Box::new(is_in_route)),
            ..Self::of(AccessAction::Call)
        }
    }

    /// Resources and prompts are fetched with the same credentials as tools are called with.
    pub fn using_server(hub: &'a Hub, server: &'a str) -> Self {
        Self::call(Some(server), None, move |route| {
            hub.is_in_route(server, Some(route))
        })
    }

    pub fn using_tool(hub: &'a Hub, tool: &'a CatalogTool) -> Self {
        Self::call(Some(tool.server()), Some(&tool.name), move |route| {
            hub.has_in_route(tool, route)
        })
    }

    /// For a call whose caller says that a person agreed to it.
    pub fn approved(self, is_approved: bool) -> Self {
        Self {
            is_approved,
            ..self
        }
    }

    /// What a rule must list to allow it.
    fn needs(&self) -> Vec<AccessAction> {
        let answered = self.interrupts.as_deref().unwrap_or_default();
        let decisions = answered.iter().filter(|each| is_about_a_call(each)).count();
        let only_decides = decisions > 0 && decisions == answered.len();
        let needs = [
            (!only_decides).then_some(self.action),
            (decisions > 0 || self.is_approved).then_some(AccessAction::Approve),
        ];
        needs.into_iter().flatten().collect()
    }

    fn shown(&self) -> Object {
        object! {
            "action": Json::encode(&self.action), "graph": self.graph, "server": self.server, "tool": self.tool,
            "interrupts": self.interrupts, "approved": self.is_approved.then_some(true),
            "event": self.event, "schedule": self.is_schedule.then_some(true),
        }
    }
}

pub struct Gate<'a> {
    pub rules: &'a Rules,
    pub caller: &'a Caller,
    /// Whose threads or data the request is about.
    pub owner: &'a Identity,
}

impl Gate<'_> {
    pub fn is_own(&self) -> bool {
        self.caller.identity().key == self.owner.key
    }

    /// Whether there is anything that the caller might not be allowed.
    pub fn restricts(&self) -> bool {
        let Caller::User(user) = self.caller else {
            return false;
        };
        !self.is_own()
            || self.rules.authorize.is_some()
            || self.rules.access.is_some() && !user.is_operator()
    }

    pub async fn check(&self, deed: Deed<'_>) -> Result<()> {
        match self.verdicts(std::slice::from_ref(&deed)).await[..] {
            [true] => Ok(()),
            _ => Err(self.refusal(&deed)),
        }
    }

    /// For what a run's own result would show too.
    pub async fn check_read_or_run(&self, graph: &str) -> Result<()> {
        let check = |action| self.check(Deed::on_graph(action, Some(graph)));
        match check(AccessAction::Read).await {
            Err(_) => check(AccessAction::Run).await,
            allowed => allowed,
        }
    }

    /// The items that the caller may use. One who is left with none must be allowed to `read`.
    pub async fn filter<'i, T>(
        &self,
        items: &'i [T],
        deed_of: impl Fn(&'i T) -> Deed<'i>,
    ) -> Result<Vec<&'i T>> {
        if !self.restricts() {
            return Ok(items.iter().collect());
        }
        let deeds: Vec<_> = items.iter().map(deed_of).collect();
        let verdicts = items.iter().zip(self.verdicts(&deeds).await);
        let allowed: Vec<_> = verdicts
            .filter_map(|(item, is_allowed)| is_allowed.then_some(item))
            .collect();
        if allowed.is_empty() {
            self.check(Deed::of(AccessAction::Read)).await?;
        }
        Ok(allowed)
    }

    /// These errors suggest other names, which may be of things that the caller is not to see.
    pub fn without_suggestions(&self, error: Error) -> Error {
        match error.code {
            Code::UnknownGraph if self.restricts() => {
                error!(UnknownGraph, "there is no such graph")
            }
            Code::UnknownTool if self.restricts() => error!(UnknownTool, "there is no such tool"),
            _ => error,
        }
    }

    pub async fn verdicts(&self, deeds: &[Deed<'_>]) -> Vec<bool> {
        let Caller::User(user) = self.caller else {
            return vec![true; deeds.len()];
        };
        let by_rules: Vec<_> = deeds
            .iter()
            .map(|deed| self.is_within_rules(user, deed))
            .collect();
        let Some(authorize) = &self.rules.authorize else {
            return by_rules;
        };
        let asked = deeds
            .iter()
            .zip(&by_rules)
            .filter(|(_, is_within)| **is_within);
        let asked: Vec<_> = asked.map(|(deed, _)| deed.shown()).collect();
        let about = object! { "user": user.shown(), "owner": self.owner.shown(), "deeds": asked };
        // A function that fails, or gives too few answers, refuses.
        let answers = authorize
            .json(&*self.rules.host, about, &JsValue::UNDEFINED)
            .await;
        let mut answers = answers
            .ok()
            .and_then(|list| list.items())
            .unwrap_or_default()
            .into_iter();
        let mut is_authorized = || {
            answers
                .next()
                .is_some_and(|answer| answer.bool() == Some(true))
        };
        by_rules
            .into_iter()
            .map(|is_within| is_within && is_authorized())
            .collect()
    }

    /// Only a rule opens other users' threads. An `authorize` that does not look at `owner` must not.
    fn is_within_rules(&self, user: &Identity, deed: &Deed) -> bool {
        // A script's input says which tools it may call, so only the gateway may give one.
        let is_script = deed
            .graph
            .is_some_and(|graph| self.rules.is_for_scripts(graph));
        if is_script && !matches!(deed.action, AccessAction::Read | AccessAction::Delete) {
            return false;
        }
        let Some(access) = &self.rules.access else {
            return self.is_own();
        };
        let wanted = Wanted {
            actions: &deed.needs(),
            threads: if self.is_own() {
                AccessThreads::Own
            } else {
                AccessThreads::Others
            },
            graph: deed.graph,
            is_in_route: deed.is_in_route.as_deref(),
        };
        user.is_operator() || access.allows(user.claims.as_ref(), &wanted)
    }

    /// It does not name the graph, which may be that of a thread that the caller is not to see.
    fn refusal(&self, deed: &Deed) -> Error {
        let actions: Vec<_> = deed
            .needs()
            .iter()
            .map(|action| Json::encode(action).plain())
            .collect();
        let what = match deed.tool {
            Some(tool) => format!(" for the tool \"{}\"", excerpt(tool)),
            None if self.is_own() => " here".into(),
            None => " for another user".into(),
        };
        error!(
            Forbidden,
            "this user is not allowed `{}`{what}",
            actions.join("` and `")
        )
    }
}
