//! Agents that take turns in one conversation. They share a graph, whose nodes act for whichever
//! agent has the conversation.

use std::rc::Rc;

use super::options::Agent;
use crate::{
    graph::{PRIVATE, State},
    json::Object,
};

/// The first is the one that a thread begins with.
pub struct Roster(pub(super) Vec<Rc<Agent>>);

/// The key in the private state that names the agent which has the conversation that `first` began.
pub fn active_key(first: &str) -> String {
    format!("active:{first}")
}

impl Roster {
    fn key(&self) -> String {
        active_key(self.0[0].name())
    }

    /// A conversation whose agent has left the app goes back to the first.
    pub(super) fn active(&self, state: &State) -> Rc<Agent> {
        let name = (self.0.len() > 1)
            .then(|| state.member(PRIVATE, &self.key())?.string())
            .flatten();
        let named = self
            .0
            .iter()
            .find(|agent| Some(agent.name()) == name.as_deref());
        named.unwrap_or(&self.0[0]).clone()
    }

    /// The update of the private state that hands the conversation over.
    pub fn handing_to(&self, name: &str) -> Object {
        Object::new().with(&self.key(), &name)
    }
}
