//! Messages, and the model APIs that they are sent to. Knows nothing of MCP or graphs.

mod chat_completions;
mod message;
mod request;

use std::rc::Rc;

use futures::future::LocalBoxFuture;

pub use message::{Message, ToolCall, Usage};

use crate::{
    error::Result,
    host::{Headers, Host, Url, headers_setting, url_setting},
    json::{Fields, Json},
    settings::{Secrets, Setting, Variables},
};

const DEFAULT_TIMEOUT_MS: u64 = 120_000;

pub struct Model {
    host: Rc<dyn Host>,
    base_url: Url,
    name: String,
    headers: Headers,
    /// The longest silence, before the first byte or between two.
    timeout_ms: u64,
    /// More members for the request's body, such as `temperature`.
    parameters: Fields,
    secrets: Rc<Secrets>,
}

pub struct ToolSpec<'a> {
    pub name: &'a str,
    pub description: Option<&'a str>,
    pub schema: &'a Json,
}

pub struct Prompt<'a> {
    pub system: Option<&'a str>,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec<'a>],
}

/// Takes each piece of text as it arrives. The stream is read no faster than this resolves.
pub type OnToken<'a> = &'a dyn Fn(String) -> LocalBoxFuture<'a, ()>;

impl Model {
    pub fn read(host: &Rc<dyn Host>, setting: &Setting, variables: &Variables) -> Result<Self> {
        if !setting.is_set() {
            let example = r#"Write { "provider": "openai-compatible", "baseUrl": "http://localhost:11434/v1", "model": "qwen3" }."#;
            return Err(setting.mistake("is missing, and an agent needs one").hint(example));
        }
        setting.only("provider baseUrl model apiKey headers timeoutMs parameters")?;
        let (provider, name, key) = (setting.get("provider"), setting.get("model"), setting.get("apiKey"));
        provider.required(provider.choice(&[("openai-compatible", ())])?)?;
        let mut headers = headers_setting(&setting.get("headers"), variables)?;
        if let Some(value) = key.expanded(variables)?.as_deref().map(str::trim).filter(|value| !value.is_empty()) {
            if !value.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(key.mistake("has a space or a character outside ASCII"));
            }
            variables.secrets.add(value);
            headers.push(("authorization".into(), format!("Bearer {value}")));
        }
        let parameters = setting.get("parameters");
        parameters.entries()?;
        Ok(Self {
            host: host.clone(),
            base_url: url_setting(&setting.get("baseUrl"), variables, &**host)?,
            name: name.required(name.expanded(variables)?)?,
            headers,
            timeout_ms: setting.get("timeoutMs").positive()?.unwrap_or(DEFAULT_TIMEOUT_MS),
            parameters: parameters.json().map(|json| json.fields()).unwrap_or_default(),
            secrets: variables.secrets.clone(),
        })
    }

    /// The model's next message.
    pub async fn complete(&self, prompt: &Prompt<'_>, on_token: OnToken<'_>) -> Result<Message> {
        let outcome = chat_completions::complete(self, prompt, on_token).await;
        outcome.map_err(|error| self.secrets.hide_in_error(error.within("the model")))
    }
}
