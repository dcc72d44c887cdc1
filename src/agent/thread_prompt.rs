//! The system prompt and the tool list of a thread, which are kept in it and change only on
//! purpose.
//!
//! Providers cache by the bytes that a request begins with, and some sign their reasoning over
//! them.

use std::{cell::Cell, rc::Rc};

use serde::{Deserialize, Serialize};

use super::{
    app::AppContext,
    code::CodeMode,
    conversation::{MESSAGES, REFRESHED_AT, this_turn},
    options::Agent,
    question::LoginQuestion,
    tools::{self, Local, offer},
};
use crate::{
    digest::digest,
    error::Result,
    graph::{Context, PRIVATE, State},
    hub::CatalogTool,
    hub_event::WarningCode,
    json::{Json, Object},
    model::{Role, portable},
};

const MAX_INSTRUCTIONS_BYTES: usize = 4 << 10;

/// What a thread keeps of one agent's prompt, in its private state.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ThreadPrompt {
    /// How many messages there had been when it was made.
    at: u64,
    /// The [fingerprint](Agent::fingerprint) of the agent that made it.
    settings: String,
    /// The [`Limits`] that it was made for, which are only ever compared.
    limits: Json,
    /// The servers that needed a login then, and so are not in it.
    logged_out: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// Kept as text, so that every request has the same bytes.
    pub tools: Vec<Json>,
}

/// Another provider has no cache to lose, and might refuse the tools as they are. An imported
/// prompt is not the app's.
#[derive(Serialize)]
struct Limits {
    tools: u64,
    keys: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    arrival: Option<Json>,
}

struct Composed {
    system: Option<String>,
    tools: Vec<Json>,
}

impl ThreadPrompt {
    pub fn bytes(&self) -> usize {
        let tools = self.tools.iter().map(|tool| tool.text().len());
        self.system.as_ref().map_or(0, String::len) + tools.sum::<usize>()
    }
}

/// The prompt that an agent last read, with its text, so that each round need not read it again.
#[derive(Default)]
pub(super) struct LastPrompt(Cell<Option<(Json, Rc<ThreadPrompt>)>>);

impl LastPrompt {
    fn read(&self, stored: Json) -> Option<Rc<ThreadPrompt>> {
        let prompt = match self.0.take() {
            Some((text, prompt)) if text == stored => prompt,
            _ => Rc::new(stored.decode().ok()?),
        };
        self.0.set(Some((stored, prompt.clone())));
        Some(prompt)
    }
}

impl Agent {
    /// The thread's prompt. A new one is added to `private`, to be stored with the reply.
    pub(super) async fn thread_prompt(
        &self,
        app: &AppContext,
        private: &mut Object,
    ) -> Result<Rc<ThreadPrompt>> {
        let context = &app.context;
        let (state, key) = (context.state(), format!("prompt:{}", self.name()));
        let (tools, keys) = (
            self.rules.models.max_tools,
            self.rules.models.has_strict_keys,
        );
        let limits = Json::encode(&Limits {
            tools,
            keys,
            arrival: context.arrival(),
        });
        let kept = state
            .member(PRIVATE, &key)
            .and_then(|kept| self.last_prompt.read(kept));
        let mut kept = kept.filter(|kept| kept.limits == limits);
        if let Some(kept) = kept.take_if(|_| self.is_mid_turn(&state)) {
            return Ok(kept);
        }
        let logged_out = self.await_logins(context).await?;
        let own_system = self.system.text(app).await?;
        let own_tools = [&self.tools[..], &self.run_tools(context)?].concat();
        let settings = self.fingerprint(own_system.as_deref(), &own_tools);
        let refreshed_at = state
            .member(PRIVATE, REFRESHED_AT)
            .and_then(|at| at.count());
        let is_current = |kept: &Rc<ThreadPrompt>| {
            let has_logged_in = kept
                .logged_out
                .iter()
                .any(|server| !logged_out.contains(server));
            kept.settings == settings && refreshed_at < Some(kept.at) && !has_logged_in
        };
        if let Some(kept) = kept.filter(is_current) {
            return Ok(kept);
        }
        let Composed { system, tools } = self.compose(own_system, &own_tools).await?;
        let at = state.count_ever(MESSAGES) as u64;
        let prompt = ThreadPrompt {
            at,
            settings,
            limits,
            logged_out,
            system,
            tools,
        };
        private.set(&key, &Json::encode(&prompt));
        Ok(prompt.into())
    }

    /// Whether the last message is the result of a call that this agent made.
    fn is_mid_turn(&self, state: &State) -> bool {
        let last = state.items(MESSAGES).next_back();
        let has_called = || {
            let caller = this_turn(state).find(|message| message.role == Role::Assistant);
            caller.is_some_and(|caller| caller.fields.is("agent", self.name()))
        };
        last.is_some_and(|last| Role::read(&last.fields()) == Role::Tool)
            && (!self.shares_conversation || has_called())
    }

    /// Pauses for the `required` servers that need a login, and gives the names of the others that
    /// do.
    async fn await_logins(&self, context: &Context) -> Result<Vec<String>> {
        let (mut others, mut pauses) = (Vec::new(), false);
        for (server, is_required) in self.hub.logged_out().await? {
            if is_required {
                context
                    .effect("login", &server, None)
                    .ask_anew(&LoginQuestion {
                        server: Some(server.clone()),
                        tool: None,
                    });
            }
            pauses |= is_required;
            others.push(server);
        }
        if pauses {
            futures::future::pending().await
        } else {
            Ok(others)
        }
    }

    /// Stands for all that the app chose, so that a thread follows a new version of the app.
    fn fingerprint(&self, system: Option<&str>, tools: &[Rc<Local>]) -> String {
        let chosen = object! {
            "system": system, "route": self.filter.as_ref().map(|filter| Json::of(&filter.route)),
            "tools": tools.iter().map(|tool| &tool.offer).collect::<Vec<_>>(), "searchAbove": self.search_above,
            "output": self.output.as_ref().map(|output| &output.portable), "instructions": self.tells_instructions,
        };
        digest(&[chosen.end().text()], 8)
    }

    async fn compose(
        &self,
        own_system: Option<String>,
        own_tools: &[Rc<Local>],
    ) -> Result<Composed> {
        let mut entries = match &self.filter {
            Some(filter) => self.hub.tools(filter).await?,
            None => Vec::new(),
        };
        entries.retain(|entry| {
            let is_taken = self.local(&entry.name).is_some() || tools::is_for_search(&entry.name);
            if is_taken {
                self.leave_out(entry, "the agent has a tool of that name");
            }
            !is_taken
        });
        let mut system = Vec::from_iter(own_system.filter(|text| !text.trim().is_empty()));
        let is_over_limit = (entries.len() + own_tools.len()) as u64 > self.rules.models.max_tools;
        let must_search =
            entries.len() as u64 > self.search_above || is_over_limit && self.code.is_none();
        let listed = if must_search { &[] } else { &entries[..] };
        let own_offers = own_tools.iter().map(|tool| tool.offer.clone());
        let offers = if let Some(code) = &self.code {
            system.push(code.declaration(listed));
            CodeMode::offers(&entries, own_tools, must_search)
        } else if must_search {
            let pair = [
                tools::search_offer(&entries, tools::CALL),
                tools::call_offer(),
            ];
            own_offers.chain(pair).collect()
        } else {
            let mut offers: Vec<_> = entries
                .iter()
                .filter_map(|entry| self.offer_of(entry))
                .collect();
            // With no other tool there can be no result to read.
            if !offers.is_empty() || own_tools.iter().any(|tool| tool.name != tools::READ_RESULT) {
                offers.extend(own_offers);
            }
            offers
        };
        system.extend(self.instructions(listed));
        let (count, limit) = (offers.len() as u64, self.rules.models.max_tools);
        if count > limit {
            return Err(error!(
                LimitExceeded,
                "the agent has {count} tools of its own, and the model takes {limit} (model.maxTools)"
            ));
        }
        system.extend(self.output.as_ref().map(|schema| schema.instruction()));
        Ok(Composed {
            system: (!system.is_empty()).then(|| system.join("\n\n")),
            tools: offers,
        })
    }

    fn offer_of(&self, entry: &CatalogTool) -> Option<Json> {
        let definition = &entry.definition;
        let schema = entry
            .portable
            .get_or_init(|| portable(&definition.input_schema));
        let schema = schema
            .clone()
            .and_then(|schema| self.rules.models.accept(schema));
        let schema = schema.map_err(|why| self.leave_out(entry, &why)).ok()?;
        Some(offer(
            &entry.name,
            definition.description.as_deref(),
            &schema,
        ))
    }

    fn leave_out(&self, entry: &CatalogTool, why: &str) {
        let name = &entry.name;
        let message = format!("the model is not given the tool \"{name}\": {why}");
        self.setup
            .warn_of_unusable_tool(WarningCode::ToolLeftOut, name, &message);
    }

    /// What the servers of `entries` say about using them. Quoted, so that none can pass its words
    /// off as the app's.
    pub(super) fn instructions(&self, entries: &[Rc<CatalogTool>]) -> Vec<String> {
        let told = |(server, _): (String, u64)| {
            let text = self.hub.client(&server).ok()?.description().instructions?;
            let text = Some(text[..text.floor_char_boundary(MAX_INSTRUCTIONS_BYTES)].trim())
                .filter(|text| !text.is_empty())?;
            Some(format!(
                "The server \"{server}\" says of its tools:\n> {}",
                text.replace('\n', "\n> ")
            ))
        };
        tools::servers_of(entries)
            .into_iter()
            .filter(|_| self.tells_instructions)
            .filter_map(told)
            .collect()
    }
}
