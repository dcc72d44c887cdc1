//! A request to a model and its reply, as the middleware sees and changes them.

use std::{borrow::Cow, rc::Rc};

use serde::{Deserialize, Serialize};

use super::conversation::given_messages;
use crate::{
    error::{Result, excerpt, quoted},
    host::{Host, random_id},
    json::{Json, Object},
    model::{Message, Models, Prompt, ToolChoice, described},
    settings::Setting,
};

/// Why a model is asked: for the agent's next message, to shorten its history, or by `ctx.model`.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ModelPurpose"))]
pub enum Purpose {
    Turn,
    Summary,
    Call,
}

pub struct ModelRequest<'a> {
    pub purpose: Purpose,
    pub models: Rc<Models>,
    pub system: Option<Cow<'a, str>>,
    pub messages: Cow<'a, [Rc<Message>]>,
    pub tools: Cow<'a, [Json]>,
    pub output: Option<&'a Json>,
    pub tool_choice: Option<ToolChoice>,
    /// Whether the reader hears the reply as it is written.
    pub streams: bool,
    /// Whether it asks for the next message of the thread's own conversation.
    pub is_reply: bool,
}

fn name_of(tool: &Json) -> String {
    tool.string()
        .or_else(|| tool.fields().string("name"))
        .unwrap_or_default()
}

pub fn names_of_tools(tools: &[Json]) -> Vec<String> {
    tools.iter().map(name_of).collect()
}

impl<'a> ModelRequest<'a> {
    pub fn new(purpose: Purpose, models: &Rc<Models>, messages: &'a [Rc<Message>]) -> Self {
        Self {
            purpose,
            models: models.clone(),
            system: None,
            messages: messages.into(),
            tools: Cow::default(),
            output: None,
            tool_choice: None,
            streams: purpose != Purpose::Summary,
            is_reply: false,
        }
    }

    pub fn prompt(&self) -> Prompt<'_> {
        Prompt {
            system: self.system.as_deref(),
            messages: &self.messages,
            tools: &self.tools,
            output: self.output,
            tool_choice: self.tool_choice.as_ref(),
        }
    }

    /// What `beforeModel` is given. Messages keep their `native`, so that those which come back as
    /// they went still have their signatures.
    pub fn shown(&self, agent: Option<&str>) -> Json {
        let message = |message: &Rc<Message>| {
            message
                .as_shown()
                .with("native", &message.fields.get("native"))
        };
        object! {
            "agent": agent,
            "purpose": Json::encode(&self.purpose),
            "system": self.system.as_deref(),
            "messages": self.messages.iter().map(message).collect::<Vec<_>>(),
            "tools": self.tools.iter().map(described).collect::<Vec<_>>(),
            "toolChoice": self.tool_choice.as_ref().map(Json::encode),
            "outputSchema": self.output,
        }
        .end()
    }

    /// `changed` is the whole request, with what `beforeModel` gave in place of its own members.
    pub fn apply(&mut self, changed: &Setting) -> Result<()> {
        changed.only("system messages tools toolChoice model stream agent purpose outputSchema")?;
        let system = changed.get("system").string()?;
        self.system = system.filter(|text| !text.is_empty()).map(Cow::Owned);
        self.messages = read_messages(&changed.get("messages"))?.into();
        self.streams &= changed.get("stream").bool()? != Some(false);
        // One hook serves every purpose, and what it says of tools is for the requests that have some.
        if self.purpose == Purpose::Turn {
            self.keep_tools(&changed.get("tools"))?;
            self.tool_choice = self.read_tool_choice(&changed.get("toolChoice"))?;
        }
        Ok(())
    }

    fn keep_tools(&mut self, setting: &Setting) -> Result<()> {
        setting.required(setting.json())?;
        let mut kept = Vec::new();
        for tool in setting.list()? {
            let name = tool.json().as_ref().map(name_of).unwrap_or_default();
            self.check_offered(&tool, &name)?;
            kept.push(name);
        }
        self.tools
            .to_mut()
            .retain(|tool| kept.contains(&name_of(tool)));
        Ok(())
    }

    fn read_tool_choice(&self, setting: &Setting) -> Result<Option<ToolChoice>> {
        let Some(given) = setting.json() else {
            return Ok(None);
        };
        let malformed = |_| setting.mistake(r#"must be "auto", "none", "required" or { tool }"#);
        let choice: ToolChoice = given.decode().map_err(malformed)?;
        if let Some(name) = choice.tool() {
            self.check_offered(setting, name)?;
        }
        Ok(Some(choice))
    }

    fn check_offered(&self, setting: &Setting, name: &str) -> Result<()> {
        if self.tools.iter().any(|tool| name_of(tool) == name) {
            return Ok(());
        }
        let offered = excerpt(&quoted(
            names_of_tools(&self.tools).iter().map(String::as_str),
        ));
        let mistake = setting.mistake(&format!(
            "is \"{}\", which the request does not have",
            excerpt(name)
        ));
        Err(mistake.hint(&format!("Choose among its tools: {offered}.")))
    }
}

fn read_messages(setting: &Setting) -> Result<Vec<Rc<Message>>> {
    let is_message = |item: &Setting| item.members().has("role");
    if let Some(other) = setting.list()?.iter().find(|item| !is_message(item)) {
        return Err(other.mistake("must be a message, with a `role`"));
    }
    let messages = given_messages(&setting.required(setting.json())?).map_err(|error| {
        setting
            .mistake(&format!("is wrong: {}", error.message))
            .hint(&error.hint)
    })?;
    Ok(messages
        .iter()
        .map(Message::from_json)
        .map(Rc::new)
        .collect())
}

/// A model's reply, with all that is needed to go on from it in another process.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelReply {
    /// As threads store it.
    pub message: Json,
    /// Its text may have been meant as a tool call, which was not made.
    pub has_unclear_call: bool,
    /// The reader has not heard it, and is to hear it whole once the middleware has.
    pub is_held_back: bool,
    /// Set if the middleware took tools out of the request.
    pub narrowed: Option<NarrowedTools>,
    /// What the agent will write to its private state along with the message.
    pub private: Option<Json>,
}

#[derive(Serialize, Deserialize)]
pub struct NarrowedTools {
    pub kept: Vec<String>,
    pub withheld: Vec<String>,
}

/// The members of a reply that `afterModel` can change.
const SAID: [&str; 4] = ["content", "reasoning", "toolCalls", "finishReason"];

impl ModelReply {
    /// What `afterModel` is given.
    pub fn shown(&self) -> Json {
        self.message
            .fields()
            .without(&["native", "summaryUsage", "callsAsText"])
            .end()
    }

    /// `other` is what `afterModel` gave. If it says the same, the provider's signatures still hold.
    pub fn replace(&mut self, other: &Setting, host: &dyn Host) -> Result<()> {
        other.only("content reasoning toolCalls finishReason role usage")?;
        let (own, given) = (self.message.fields(), other.members());
        if !given.has("content") && !given.has("toolCalls") {
            return Err(other.mistake("has no `content` and no `toolCalls`"));
        }
        let is_same = |key: &&str| {
            own.get(key).map(|own| own.canonical()) == given.get(key).map(|given| given.canonical())
        };
        if SAID.iter().all(is_same) {
            return Ok(());
        }
        let calls = read_calls(&other.get("toolCalls"), host)?;
        self.message = object! {
            "role": "assistant",
            "content": other.get("content").string()?.unwrap_or_default(),
            "reasoning": other.get("reasoning").string()?,
            "toolCalls": Some(calls).filter(|calls| !calls.is_empty()),
            "finishReason": other.get("finishReason").one_of(&["length", "refusal"])?,
            "usage": own.get("usage"),
            "summaryUsage": own.get("summaryUsage"),
        }
        .end();
        self.has_unclear_call = false;
        Ok(())
    }
}

fn read_calls(setting: &Setting, host: &dyn Host) -> Result<Vec<Object>> {
    let (mut ids, mut calls) = (Vec::new(), Vec::new());
    for call in setting.list()? {
        call.only("id name arguments")?;
        let id = call.get("id").string()?.filter(|id| !ids.contains(id));
        let id = id.unwrap_or_else(|| format!("call_{}", random_id(host)));
        let arguments = call
            .get("arguments")
            .json()
            .unwrap_or_else(|| Object::new().end());
        calls.push(object! { "id": id, "name": call.get("name").text()?, "arguments": arguments });
        ids.push(id);
    }
    Ok(calls)
}
