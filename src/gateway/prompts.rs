//! Prompts, under names that are made as tools' are, and the completion of arguments.

use std::{collections::HashMap, rc::Rc};

use futures::future::LocalBoxFuture;

use super::{
    exchange::Exchange,
    failure::{Failure, Outcome},
    pages::{Item, gather},
    rounds::{Round, Step},
};
use crate::{
    error::{Code, excerpt},
    hub::{Provider, could_own, full_name},
    json::{Json, Object},
    mcp::{Document, Listing},
};

/// Each prompt with its full name. Of several that claim one name, none has it.
async fn named_prompts(providers: &[Provider]) -> Vec<(String, Item<'_>)> {
    let prompts = gather(providers, Listing::Prompts).await.into_iter();
    let mut named: Vec<_> = prompts
        .map(|prompt| (full_name(&prompt.provider.prefix, &prompt.id), prompt))
        .collect();
    let mut claims = HashMap::<String, usize>::new();
    for (name, _) in &named {
        *claims.entry(name.clone()).or_default() += 1;
    }
    named.retain(|(name, _)| claims[name] == 1);
    named
}

pub fn get(exchange: Rc<Exchange>, round: Round) -> LocalBoxFuture<'static, Outcome<Step>> {
    Box::pin(async move {
        let arguments = exchange.request.object("arguments")?;
        let (provider, name) = exchange
            .find_prompt(&exchange.request.text("name")?)
            .await?;
        let prompt = Document::Prompt { name, arguments };
        match exchange.fetch(&provider, &prompt, round).await {
            Ok(step) => Ok(step),
            Err(error) => Err(exchange.with_login_link(error).await.into()),
        }
    })
}

impl Exchange {
    pub async fn list_prompts(&self) -> Outcome<Object> {
        let providers = self.caller.providers().await?;
        let describe = |(name, prompt): &(String, Item)| {
            object! { "name": name }.and(&prompt.fields.without_nulls_or(&["name"]))
        };
        self.page(Listing::Prompts, &named_prompts(&providers).await, describe)
    }

    /// The server that has a prompt, and its own name for it.
    async fn find_prompt(&self, name: &str) -> Outcome<(Provider, String)> {
        let mut providers = self.caller.providers().await?;
        providers.retain(|provider| could_own(&provider.prefix, name));
        let prompts = named_prompts(&providers).await;
        if let Some((_, prompt)) = prompts.into_iter().find(|(full, _)| full == name) {
            return Ok((prompt.provider.clone(), prompt.id));
        }
        let unknown =
            || Failure::invalid_params(format!("there is no prompt \"{}\"", excerpt(name)));
        Err(self.failure_among(&providers).await.unwrap_or_else(unknown))
    }

    /// What is not found may be the property of a server that is down, and then that is the news.
    pub async fn failure_among(&self, providers: &[Provider]) -> Option<Failure> {
        let failure = providers
            .iter()
            .find_map(|provider| provider.failure.clone())?;
        Some(self.with_login_link(failure).await.into())
    }

    pub async fn complete_argument(&self) -> Outcome<Object> {
        let (params, reference) = (&self.request.params, self.request.params.fields("ref"));
        let (provider, own) = match (reference.string("name"), reference.string("uri")) {
            (Some(name), _) if reference.is("type", "ref/prompt") => {
                let (provider, name) = self.find_prompt(&name).await?;
                (provider, object! { "type": "ref/prompt", "name": name })
            }
            (_, Some(uri)) if reference.is("type", "ref/resource") => {
                let (provider, uri) = self.find_resource(&uri).await?;
                (provider, object! { "type": "ref/resource", "uri": uri })
            }
            _ => {
                return Err(Failure::invalid_params(
                    "`ref` must name a prompt or a resource",
                ));
            }
        };
        let asked = object! { "ref": own, "argument": params.get("argument"), "context": params.get("context") };
        let completion = match provider
            .client
            .completions(asked, &self.call_options())
            .await
        {
            // The gateway declares completion for all of its servers.
            Err(error) if error.code == Code::Unsupported => {
                object! { "values": Vec::<Json>::new() }.end()
            }
            completion => completion?,
        };
        Ok(object! { "completion": completion })
    }
}
