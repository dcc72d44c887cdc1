//! Pins: the definitions of a server's tools that someone has trusted, and how a list differs from
//! them. `server/pins.rs` keeps them.

use indexmap::IndexMap;
use serde::Serialize;

use super::Hub;
use crate::{
    error::Result,
    json::{Json, Object},
    mcp::Tool,
    settings::Setting,
};

/// Each tool as its server wrote it, by the server's own name for it.
#[derive(Clone, Default)]
pub struct Pins(IndexMap<String, Json>);

/// Where a server's pins come from.
pub enum Pinning {
    Off,
    /// From the store, where each user's first list is recorded.
    FirstSight,
    /// From the config's `pins`, for all users.
    Configured(Pins),
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ToolChangeKind {
    Added,
    Changed,
    Removed,
}

/// How one tool differs from its pin.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ToolChange {
    /// The server's own name for it.
    pub tool: String,
    pub change: ToolChangeKind,
    /// Of a changed tool, the members of its definition that differ, such as `annotations`.
    pub fields: Vec<String>,
    /// The pinned definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    pub before: Option<Json>,
    /// The one that the server gives now.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    pub after: Option<Json>,
}

/// What is to be pinned for one tool. With no `definition`, its pin is dropped.
pub struct Acceptance {
    tool: String,
    definition: Option<Json>,
}

impl Acceptance {
    /// Reads a list of [`ToolChange`]s that an app hands back.
    pub fn read_all(changes: &Setting) -> Result<Option<Vec<Self>>> {
        let read = |change: &Setting| {
            let (tool, after) = (change.get("tool").text()?, change.get("after"));
            if after.is_set() || change.get("change").text()? != "removed" {
                check_definition(&tool, &after)?;
            }
            Ok(Self {
                tool,
                definition: after.json(),
            })
        };
        let all = || changes.list()?.iter().map(read).collect();
        changes.is_set().then(all).transpose()
    }
}

impl From<ToolChange> for Acceptance {
    fn from(change: ToolChange) -> Self {
        Self {
            tool: change.tool,
            definition: change.after,
        }
    }
}

fn check_definition(tool: &str, definition: &Setting) -> Result<()> {
    if definition.members().is("name", tool) {
        return Ok(());
    }
    Err(definition
        .mistake("is not the definition of a tool of that name")
        .hint("Take it from `waypost lock`, or from hub.toolChanges()."))
}

impl Pins {
    pub fn of(tools: &[Json]) -> Self {
        let named = |tool: &Json| (Tool::name_in(tool), tool.clone());
        Self(tools.iter().map(named).collect())
    }

    /// One server's part of the config's `pins`.
    pub fn read(setting: &Setting) -> Result<Self> {
        for (tool, definition) in setting.entries()? {
            check_definition(&tool, &definition)?;
        }
        Ok(Self::from_json(&setting.required(setting.json())?))
    }

    pub fn from_json(json: &Json) -> Self {
        Self(json.fields().entries().into_iter().collect())
    }

    pub fn to_object(&self) -> Object {
        let add = |all: Object, (tool, definition): (&String, &Json)| all.with(tool, definition);
        self.0.iter().fold(Object::new(), add)
    }

    pub fn covers(&self, name: &str, definition: &Json) -> bool {
        self.0.get(name).is_some_and(|pin| pin.says(definition))
    }

    pub fn changes_in(&self, tools: &[Json]) -> Vec<ToolChange> {
        let now = Self::of(tools);
        let differing = now.0.iter().filter(|(name, tool)| !self.covers(name, tool));
        let removed = self.0.iter().filter(|(name, _)| !now.0.contains_key(*name));
        let change =
            |(name, _): (&String, _)| ToolChange::between(name, self.0.get(name), now.0.get(name));
        differing.chain(removed).map(change).collect()
    }

    pub fn accept(&mut self, accepted: &[Acceptance]) {
        for Acceptance { tool, definition } in accepted {
            match definition {
                Some(definition) => self.0.insert(tool.clone(), definition.clone()),
                None => self.0.swap_remove(tool),
            };
        }
    }
}

impl ToolChange {
    fn between(tool: &str, before: Option<&Json>, after: Option<&Json>) -> Self {
        let (change, fields) = match (before, after) {
            (Some(before), Some(after)) => (ToolChangeKind::Changed, differing(before, after)),
            (Some(_), None) => (ToolChangeKind::Removed, Vec::new()),
            (None, _) => (ToolChangeKind::Added, Vec::new()),
        };
        Self {
            tool: tool.into(),
            change,
            fields,
            before: before.cloned(),
            after: after.cloned(),
        }
    }
}

/// The names of the members in which two objects differ.
fn differing(before: &Json, after: &Json) -> Vec<String> {
    let [before, after] = [before, after].map(|json| Pins::from_json(json).0);
    let is_same = |key: &String| {
        let both = before.get(key).zip(after.get(key));
        both.is_some_and(|(before, after)| before.says(after))
    };
    let only_before = before.keys().filter(|key| !after.contains_key(*key));
    let keys = after.keys().chain(only_before);
    keys.filter(|key| !is_same(key)).cloned().collect()
}

impl Hub {
    /// Asks the server for its tools, and gives those that differ from their pins.
    pub async fn tool_changes(&self, server: &str) -> Result<Vec<ToolChange>> {
        let server = self.server(server)?;
        self.check_logins(&|_| true).await?;
        server.refresh().await?;
        server.tool_changes().await
    }

    /// With nothing named as `accepted`, pins the tools as the server has listed them.
    pub async fn accept_tools(
        &self,
        server: &str,
        accepted: Option<Vec<Acceptance>>,
    ) -> Result<()> {
        let server = self.server(server)?;
        self.check_logins(&|_| true).await?;
        server.refresh_if_due().await?;
        server.accept_tools(accepted).await?;
        self.results.borrow_mut().clear();
        for other in self.servers() {
            if other.shared.group == server.shared.group {
                other.apply_pins().await?;
            }
        }
        Ok(())
    }
}
