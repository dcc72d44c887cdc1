//! The settings of one model.

use std::{cell::Cell, rc::Rc};

use serde::Deserialize;

use super::{
    Model, anthropic,
    endpoint::{Endpoint, HttpEndpoint, ModelFunction},
    function::{AI_SDK, FUNCTION},
    preset::{Preset, ProviderName, USUAL_MAX_TOOLS},
    profile::{Identity, Layers},
    provider::Provider,
};
use crate::{
    digest::digest,
    error::Result,
    host::{Binding, Host, Url, form, headers_setting, url_setting},
    json::{Fields, Json},
    settings::{Count, Lazy, Named, Positive, Setting, Variables},
    spelling::is_among,
};

const DEFAULT_TIMEOUT_MS: u64 = 120_000;
const DEFAULT_RETRIES: u64 = 2;
/// Never looked up: a binding takes the request.
const NOWHERE: &str = "https://model.invalid";
const VERSION_HEADER: &str = "anthropic-version";

typescript!(
    "config-model.ts",
    imports: r#"import type { ModelProfile } from "./config-profile.ts";"#,
    [ModelConfig, ProviderName]
);

/// See `docs/models.md`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct ModelConfig {
    #[cfg_attr(test, ts(optional = false))]
    provider: Lazy<ProviderName>,
    #[cfg_attr(test, ts(optional = false))]
    model: Lazy<String>,
    /// Needed for `openai-compatible`: what comes before `/chat/completions`.
    base_url: Lazy<String>,
    /// Default: the provider's usual variable, such as `GROQ_API_KEY`, unless `baseUrl` leads
    /// elsewhere or there are `headers`.
    api_key: Lazy<String>,
    headers: Lazy<Named<String>>,
    /// The longest silence. Default: two minutes.
    timeout_ms: Option<Positive>,
    /// Default: 2.
    max_retries: Option<Count>,
    /// More members for the request's body, such as `thinking`. `null` removes one of
    /// Waypost's defaults.
    parameters: Lazy<Named<Json>>,
    max_output_tokens: Option<Positive>,
    /// The size of its context. With it, a history is summarised before the provider has to
    /// refuse it.
    context_tokens: Option<Positive>,
    /// Default: the provider's limit. With more, the model searches for tools.
    max_tools: Option<Positive>,
    /// `false` sends a note in place of each image.
    images: Option<bool>,
    /// Overrides what Waypost knows of this provider and model.
    #[cfg_attr(test, ts(optional, type = "Partial<ModelProfile>"))]
    profile: Setting,
    /// For `workers-ai` over its REST API.
    account_id: Lazy<String>,
    /// For `workers-ai` inside a Worker. Default: `"AI"`.
    binding: Lazy<String>,
}

/// What JSON cannot hold of a model. Where the app gave one of these, the setting has its index.
#[derive(Default)]
pub struct SuppliedModels {
    /// For `provider`.
    pub functions: Vec<ModelFunction>,
    /// For `binding`. Each sends its requests to one.
    pub bindings: Vec<Rc<dyn Host>>,
}

fn supplied<T: Clone>(list: &[T], setting: &Setting) -> Option<T> {
    list.get(setting.json()?.count()? as usize).cloned()
}

pub(super) fn read_model(
    host: &Rc<dyn Host>,
    supplied: &SuppliedModels,
    setting: &Setting,
    variables: &Variables,
) -> Result<Model> {
    let config = &setting.decode()?;
    Reader {
        host,
        supplied,
        config,
        variables,
    }
    .model()
}

/// Where a model's requests go.
struct Destination {
    host: Rc<dyn Host>,
    base_url: Url,
    /// It is the provider's own, so the key in the provider's variable may be sent there.
    is_providers_own: bool,
}

/// How a model is reached and spoken to.
struct Access {
    host: Rc<dyn Host>,
    endpoint: Endpoint,
    api: &'static Provider,
    provider: Option<ProviderName>,
    max_tools: u64,
}

/// What a model's settings are read with.
struct Reader<'a> {
    host: &'a Rc<dyn Host>,
    supplied: &'a SuppliedModels,
    config: &'a ModelConfig,
    variables: &'a Variables,
}

impl Reader<'_> {
    fn model(&self) -> Result<Model> {
        let Self {
            config, variables, ..
        } = self;
        let name = config.model.expanded(variables)?;
        let (name, access) = match supplied(&self.supplied.functions, &config.provider) {
            Some(function) => (name.unwrap_or_default(), self.by_function(function)),
            None => {
                let provider = config.provider.required(config.provider.read()?)?;
                (config.model.required(name)?, self.by_http(provider)?)
            }
        };
        let identity = Identity {
            api: access.api.name,
            provider: access.provider.map_or("", ProviderName::name),
            origin: match &access.endpoint {
                Endpoint::Http(http) => &http.base_url.origin,
                Endpoint::Function(_) => "",
            },
            model: &name,
        };
        let layers = Layers::new(&identity, &config.profile)?;
        let model = Model {
            key: digest(&[identity.provider, identity.origin, &name], 8),
            host: access.host,
            provider: access.api,
            provider_name: access.provider,
            endpoint: access.endpoint,
            name,
            profile: layers.profile(&Fields::default())?,
            layers,
            max_tools: config.max_tools.map_or(access.max_tools, Positive::get),
            context_tokens: config.context_tokens.map(Positive::get),
            has_warned_of_context: Cell::default(),
            transcript: Cell::default(),
            timeout_ms: config.timeout_ms.map_or(DEFAULT_TIMEOUT_MS, Positive::get),
            max_retries: config.max_retries.map_or(DEFAULT_RETRIES, Count::get),
            max_output_tokens: config.max_output_tokens.map(Positive::get),
            sees_images: config.images != Some(false),
            parameters: config.parameters.members(),
            secrets: variables.secrets.clone(),
        };
        self.check_parameters(&model)?;
        Ok(model)
    }

    fn by_function(&self, function: ModelFunction) -> Access {
        Access {
            host: self.host.clone(),
            api: if function.ai_sdk_provider.is_some() {
                &AI_SDK
            } else {
                &FUNCTION
            },
            endpoint: Endpoint::Function(function),
            provider: None,
            max_tools: USUAL_MAX_TOOLS,
        }
    }

    fn by_http(&self, provider: ProviderName) -> Result<Access> {
        let preset = provider.preset();
        let Destination {
            host,
            base_url,
            is_providers_own,
        } = self.destination(provider, &preset)?;
        let mut http = HttpEndpoint {
            base_url,
            headers: headers_setting(&self.config.headers, self.variables)?,
            missing_key: None,
        };
        self.add_key(&mut http, &preset, is_providers_own)?;
        http.add_header("content-type", "application/json");
        if provider == ProviderName::Anthropic {
            http.add_header(VERSION_HEADER, anthropic::VERSION);
            if host.page_origin().is_some() {
                http.add_header("anthropic-dangerous-direct-browser-access", "true");
            }
        }
        Ok(Access {
            host,
            endpoint: Endpoint::Http(http),
            api: preset.api,
            provider: Some(provider),
            max_tools: preset.max_tools,
        })
    }

    fn destination(&self, provider: ProviderName, preset: &Preset) -> Result<Destination> {
        let Self {
            config, variables, ..
        } = self;
        let mut own_host = None;
        let named = preset.address_variable.and_then(|name| variables.get(name));
        let mut usual =
            named.map_or_else(|| preset.base_url.into(), |named| preset.completed(&named));
        if provider == ProviderName::WorkersAi && !config.base_url.is_set() {
            match config.account_id.expanded(variables)? {
                Some(account) => {
                    let account = form::escape(&account);
                    usual = format!("https://api.cloudflare.com/client/v4/accounts/{account}/ai");
                }
                None => own_host = Some(self.ai_binding()?),
            }
        }
        let usual = if own_host.is_some() { NOWHERE } else { &usual };
        let setting = match config.base_url.is_set() || usual.is_empty() {
            true => Setting::clone(&config.base_url),
            false => config.base_url.with_value(Json::of(usual)),
        };
        let mut base_url = url_setting(&setting, variables, &**self.host)?;
        if base_url.path().is_empty() && !preset.base_path.is_empty() {
            let query = &base_url.href[base_url.without_query().len()..];
            base_url.href = [&base_url.origin, preset.base_path, query].concat();
        }
        let is_usual = |usual: Url| usual.origin == base_url.origin;
        Ok(Destination {
            host: own_host.unwrap_or_else(|| self.host.clone()),
            is_providers_own: self.host.parse_url(usual, None).is_some_and(is_usual)
                || provider == ProviderName::Azure && base_url.origin.ends_with(".azure.com"),
            base_url,
        })
    }

    fn ai_binding(&self) -> Result<Rc<dyn Host>> {
        let binding = &self.config.binding;
        let name = binding
            .json()
            .map_or_else(|| "AI".into(), |name| name.plain());
        let found = supplied(&self.supplied.bindings, binding)
            .or_else(|| self.host.bound(&name, Binding::Ai));
        found.ok_or_else(|| {
            binding
                .mistake(&format!("is \"{name}\", but there is no such binding"))
                .hint("Add an [ai] binding to the Worker, or set `accountId` and `apiKey`.")
        })
    }

    fn check_parameters(&self, model: &Model) -> Result<()> {
        let headers = self.config.headers.entries()?;
        let has_our_version = model.provider_name == Some(ProviderName::Anthropic)
            && !headers
                .iter()
                .any(|(name, _)| name.eq_ignore_ascii_case(VERSION_HEADER));
        for (key, value) in self.config.parameters.entries()? {
            if is_among(
                &key,
                "model messages input contents system instructions tools stream",
            ) {
                return Err(value.mistake("is written by the agent").hint("Remove it."));
            }
            if has_our_version && model.profile.refused_parameters.contains(&key) {
                let problem = format!(
                    "is refused by version {} of Anthropic's API",
                    anthropic::VERSION
                );
                return Err(value.mistake(&problem).hint("Remove it."));
            }
        }
        Ok(())
    }

    fn add_key(
        &self,
        http: &mut HttpEndpoint,
        preset: &Preset,
        is_providers_own: bool,
    ) -> Result<()> {
        let Self {
            config, variables, ..
        } = self;
        // Headers of the user's may be the credential.
        let variable = preset
            .key_variable
            .filter(|_| is_providers_own && !config.headers.is_set());
        let key = match config.api_key.expanded(variables)? {
            None => variable.and_then(|name| variables.get(name)),
            given => given,
        };
        let Some(key) = key.as_deref().map(str::trim).filter(|key| !key.is_empty()) else {
            http.missing_key = variable;
            return Ok(());
        };
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(config
                .api_key
                .mistake("has a space or a character outside ASCII"));
        }
        variables.secrets.add(key);
        match preset.key_header {
            Some(name) => http.add_header(name, key),
            None => http.add_header("authorization", &format!("Bearer {key}")),
        }
        Ok(())
    }
}
