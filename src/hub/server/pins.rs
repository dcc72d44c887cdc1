//! Holding a server's tools to their pins. Users have these on disk: see `docs/storage.md` before a
//! change.
//!
//! A user's pins are read for each list and not kept, so they cost no memory, and what another
//! process has accepted comes with the next list.

use std::{borrow::Cow, collections::HashSet};

use super::Server;
use crate::{
    digest::digest,
    error::{Error, Result},
    host::Change,
    hub::{
        pins::{Acceptance, Pinning, Pins, ToolChange},
        restrictions::AppliedRules,
        tool::CatalogTool,
    },
    json::Json,
    mcp::{Catalog, Tool},
};

const FORMAT_VERSION: u64 = 1;
/// How often a write of the pins may lose to another.
const MAX_TRIES: usize = 5;

/// The keys and texts of a record's segments. There are none before the first list.
struct Segments(Vec<(String, String)>);

impl Segments {
    /// A damaged record trusts nothing.
    fn pins(&self) -> Result<Pins> {
        let text: String = self.0.iter().map(|(_, text)| text.as_str()).collect();
        let record = Json::parse(text).map(|json| json.fields());
        let record = record.unwrap_or_default();
        if record.count("version") > Some(FORMAT_VERSION) {
            let error = error!(StoreFailed, "the tools' pins are in a newer format");
            return Err(error.hint("Update Waypost."));
        }
        let tools = record.get("tools");
        Ok(tools.as_ref().map(Pins::from_json).unwrap_or_default())
    }
}

fn contended() -> Error {
    error!(StoreFailed, "others kept changing the tools' pins").hint("Try again.")
}

impl Server {
    /// A replica has its primary's pins. The address is no part of the key, since a new version in a
    /// `command` is just when a person wants to see what differs.
    fn pins_prefix(&self) -> String {
        self.account.key("pins", &digest(&[&self.shared.group], 16)) + "/"
    }

    async fn read_pins(&self) -> Result<Segments> {
        let (store, prefix) = (&self.account.store, self.pins_prefix());
        store.list(&prefix, None, None).await.map(Segments)
    }

    /// Says whether the record was still as it had been `read`.
    async fn write_pins(&self, read: Segments, pins: &Pins) -> Result<bool> {
        let (mut change, prefix) = (Change::default(), self.pins_prefix());
        let record = object! { "version": FORMAT_VERSION, "tools": pins.to_object() };
        let written = change.put_segments(&prefix, 0, &record.into_text());
        let after_last = Change::segment_key(&prefix, read.0.len() as u64);
        change.expect.push((after_last, None));
        for (place, (key, text)) in read.0.into_iter().enumerate() {
            if place as u64 >= written {
                change.delete.push(key.clone());
            }
            change.expect.push((key, Some(text)));
        }
        self.account.store.commit(change).await
    }

    /// `None` for a server that is not pinned. If it has no pins yet, `tools` become them.
    async fn pins_for(&self, tools: &[Json]) -> Result<Option<Cow<'_, Pins>>> {
        match &self.shared.pinning {
            Pinning::Off => return Ok(None),
            Pinning::Configured(pins) => return Ok(Some(Cow::Borrowed(pins))),
            Pinning::FirstSight => {}
        }
        for _ in 0..MAX_TRIES {
            let stored = self.read_pins().await?;
            if !stored.0.is_empty() {
                return Ok(Some(Cow::Owned(stored.pins()?)));
            }
            let first = Pins::of(tools);
            // Some servers list nothing until the user has logged in.
            if tools.is_empty() || self.write_pins(stored, &first).await? {
                return Ok(Some(Cow::Owned(first)));
            }
        }
        Err(contended())
    }

    /// Makes `catalog` the user's tools, less those that differ from their pins.
    pub(super) async fn use_catalog(&self, catalog: &Catalog) -> Result<()> {
        let pins = self.pins_for(&catalog.tools).await?;
        self.client.restore_session(catalog);
        self.set_tools(&catalog.session, &catalog.tools, pins.as_deref());
        Ok(())
    }

    /// Judges the latest list again, after its pins have changed.
    pub(in crate::hub) async fn apply_pins(&self) -> Result<()> {
        let pins = self.pins_for(&[]).await?;
        let last = self.last_list.borrow().clone();
        if let Some(last) = last {
            self.set_tools(&last.session, &last.tools, pins.as_deref());
        }
        Ok(())
    }

    fn last_tools(&self) -> Vec<Json> {
        let last = self.last_list.borrow();
        last.as_ref()
            .map(|last| last.tools.clone())
            .unwrap_or_default()
    }

    /// Those of the latest list. A tool that the config denies is of no concern.
    pub(in crate::hub) async fn tool_changes(&self) -> Result<Vec<ToolChange>> {
        let tools = self.last_tools();
        let Some(pins) = self.pins_for(&tools).await? else {
            return Ok(Vec::new());
        };
        let names: Vec<_> = tools.iter().map(Tool::name_in).collect();
        let rules = AppliedRules::new(&self.shared, &names).by_tool;
        let denied = names.iter().zip(rules).filter(|(_, rule)| rule.is_denied);
        let denied: HashSet<_> = denied.map(|(name, _)| name).collect();
        let mut changes = pins.changes_in(&tools);
        changes.retain(|change| !denied.contains(&change.tool));
        Ok(changes)
    }

    pub(in crate::hub) async fn accept_tools(
        &self,
        accepted: Option<Vec<Acceptance>>,
    ) -> Result<()> {
        let refusal = |why: &str| error!(Unsupported, "the server \"{}\" {why}", self.name());
        match self.shared.pinning {
            Pinning::Off => return Err(refusal("is not pinned").hint("Give it \"pin\": true.")),
            Pinning::Configured(_) => {
                return Err(refusal("has its pins in the config")
                    .hint("Run `waypost lock`, and review what it writes."));
            }
            Pinning::FirstSight => {}
        }
        let accepted = match accepted {
            Some(accepted) => accepted,
            None => (self.tool_changes().await?.into_iter())
                .map(Acceptance::from)
                .collect(),
        };
        for _ in 0..MAX_TRIES {
            let stored = self.read_pins().await?;
            let mut pins = stored.pins()?;
            pins.accept(&accepted);
            if self.write_pins(stored, &pins).await? {
                return Ok(());
            }
        }
        Err(contended())
    }

    pub fn is_pinned(&self) -> bool {
        !matches!(self.shared.pinning, Pinning::Off)
    }

    /// The list may have changed since `tool` was looked up, and since its approval was decided.
    pub(super) fn check_pin(&self, tool: &CatalogTool) -> Result<()> {
        let tools = self.tools.borrow();
        let name = &tool.definition.name;
        match tools.iter().find(|own| own.definition.name == *name) {
            Some(own) if !own.is_changed() && own.source.json.says(&tool.source.json) => Ok(()),
            _ => Err(tool.refusal_as_changed()),
        }
    }
}
