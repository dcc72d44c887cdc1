//! Looking up one user's tools by their full names.

use std::rc::Rc;

use super::tool::CatalogTool;
use crate::{
    error::{Error, Result, excerpt, quoted},
    spelling::nearest,
};

/// Each user has one, so it holds no more than pointers.
#[derive(Default)]
pub struct ToolTable {
    /// What callers see, in the order of the config and then of each server.
    pub listed: Vec<Rc<CatalogTool>>,
    /// In order of name: each tool that claims a name, or one that is not offered if none is.
    by_name: Vec<Rc<CatalogTool>>,
}

impl ToolTable {
    pub fn new(tools: &[Rc<CatalogTool>]) -> Self {
        let mut places: Vec<usize> = (0..tools.len()).collect();
        places.sort_by_key(|place| &tools[*place].name);
        let (mut by_name, mut listed) = (Vec::with_capacity(tools.len()), vec![None; tools.len()]);
        for namesakes in places.chunk_by(|a, b| tools[*a].name == tools[*b].name) {
            let claims = claims(namesakes.iter().map(|place| &tools[*place]));
            match &claims[..] {
                [] => by_name.push(tools[namesakes[0]].clone()),
                [only] => listed[namesakes[0]] = Some(only.clone()),
                _ => {}
            }
            by_name.extend(claims);
        }
        Self {
            listed: listed.into_iter().flatten().collect(),
            by_name,
        }
    }

    /// Each name that several servers claim, with the error that a call of it gets.
    pub fn conflicts(&self) -> impl Iterator<Item = (&str, Error)> {
        self.by_name
            .chunk_by(|a, b| a.name == b.name)
            .filter(|claims| claims.len() > 1)
            .map(|claims| (claims[0].name.as_str(), conflict(claims)))
    }

    pub fn find(&self, name: &str) -> Result<Option<Rc<CatalogTool>>> {
        let from_name = &self.by_name[self
            .by_name
            .partition_point(|tool| tool.name.as_str() < name)..];
        match &from_name[..from_name
            .iter()
            .take_while(|tool| tool.name == name)
            .count()]
        {
            [] => Ok(None),
            [tool] if tool.is_denied() => Err(error!(
                ToolDenied,
                "the config does not allow the tool \"{name}\""
            )),
            [tool] if tool.is_changed() => Err(tool.refusal_as_changed()),
            [tool] => Ok(Some(tool.clone())),
            claims => Err(conflict(claims)),
        }
    }

    /// Suggests only what the caller `may_see`.
    pub fn unknown(&self, name: &str, may_see: &dyn Fn(&CatalogTool) -> bool) -> Error {
        let near = nearest(
            name,
            &mut self
                .listed
                .iter()
                .filter(|tool| may_see(tool))
                .map(|tool| tool.name.as_str()),
        );
        let suggestion = if near.is_empty() {
            String::new()
        } else {
            format!("; the nearest names are {}", quoted(near))
        };
        error!(
            UnknownTool,
            "there is no tool \"{}\"{suggestion}",
            excerpt(name)
        )
    }
}

/// Of the tools that have one name, one for each tool that is offered.
fn claims<'a>(namesakes: impl Iterator<Item = &'a Rc<CatalogTool>>) -> Vec<Rc<CatalogTool>> {
    let mut claims: Vec<Rc<CatalogTool>> = Vec::new();
    for tool in namesakes.filter(|tool| tool.is_offered()) {
        let is_same = |other: &Rc<CatalogTool>| {
            other.server() == tool.server() && other.definition.name == tool.definition.name
        };
        match claims.iter_mut().find(|other| is_same(other)) {
            // When replicas list the same tool, the primary's definition is the one that counts.
            Some(other) if tool.owner.name == tool.server() => *other = tool.clone(),
            Some(_) => {}
            None => claims.push(tool.clone()),
        }
    }
    claims
}

fn conflict(tools: &[Rc<CatalogTool>]) -> Error {
    let (name, servers) = (
        &tools[0].name,
        quoted(tools.iter().map(|tool| tool.server())),
    );
    error!(
        NameConflict,
        "the tool name \"{name}\" is claimed by the servers {servers}, so none of them has it"
    )
}
