//! Resources and their templates.
//!
//! A URI stays as its server wrote it, since tools' results link to it. Only one that several servers
//! list is given as `waypost://<server>/<uri>`, and that form is taken for any.

use std::{collections::HashMap, rc::Rc};

use futures::future::{LocalBoxFuture, join};

use super::{
    exchange::Exchange,
    failure::{Failure, Outcome},
    pages::{Item, gather},
    request::Era,
    rounds::{Round, Step},
};
use crate::{
    error::{excerpt, quoted},
    host::form,
    hub::{Provider, glob},
    json::{Json, Object},
    mcp::{Capability, Document, Listing, rpc},
};

const SCHEME: &str = "waypost://";

pub fn qualified(server: &str, uri: &str) -> String {
    format!("{SCHEME}{}/{uri}", form::escape(server))
}

fn split_qualified(uri: &str) -> Option<(String, &str)> {
    let (server, own) = uri.strip_prefix(SCHEME)?.split_once('/')?;
    Some((form::unescape(server), own))
}

/// Each expression is taken to stand for any text, which is enough to choose a server.
fn fits_template(template: &str, uri: &str) -> bool {
    let literals = template.split(['{', '}']).step_by(2);
    glob(&literals.collect::<Vec<_>>().join("*"), uri)
}

fn scheme_of(uri: &str) -> &str {
    uri.split(':').next().unwrap_or_default()
}

/// The servers that have the best claim to a URI: by a resource, a template, or just its scheme.
async fn claimants(providers: &[Provider], uri: &str) -> Vec<Provider> {
    let lists = (
        gather(providers, Listing::Resources),
        gather(providers, Listing::ResourceTemplates),
    );
    let (resources, templates) = join(lists.0, lists.1).await;
    let all = || resources.iter().chain(&templates);
    let claims: [Vec<&Item>; 3] = [
        all().filter(|item| item.id == uri).collect(),
        (templates.iter().filter(|item| fits_template(&item.id, uri))).collect(),
        all()
            .filter(|item| scheme_of(&item.id) == scheme_of(uri))
            .collect(),
    ];
    let best = claims
        .into_iter()
        .find(|items| !items.is_empty())
        .unwrap_or_default();
    let has_claim =
        |provider: &&Provider| best.iter().any(|item| item.provider.name == provider.name);
    providers.iter().filter(has_claim).cloned().collect()
}

pub fn read(exchange: Rc<Exchange>, round: Round) -> LocalBoxFuture<'static, Outcome<Step>> {
    Box::pin(async move {
        let asked = exchange.request.text("uri")?;
        let (provider, uri) = exchange.find_resource(&asked).await?;
        let is_qualified = uri != asked;
        match exchange
            .fetch(&provider, &Document::Resource { uri }, round)
            .await
        {
            Ok(Step::Done(result)) if is_qualified => {
                Ok(Step::Done(qualify_contents(&result, &provider)))
            }
            Ok(step) => Ok(step),
            // Each era has a code of its own for it.
            Err(error)
                if matches!(
                    rpc::code_of(&error),
                    Some(rpc::RESOURCE_NOT_FOUND | rpc::INVALID_PARAMS)
                ) =>
            {
                Err(exchange.not_found(&asked, Failure::from(error).message))
            }
            Err(error) => Err(exchange.with_login_link(error).await.into()),
        }
    })
}

fn qualify_contents(result: &Json, provider: &Provider) -> Json {
    let qualify = |content: &Json| {
        let content = content.fields();
        let uri = content
            .string("uri")
            .map(|uri| qualified(&provider.name, &uri));
        content.without(&["uri"]).with("uri", &uri)
    };
    let result = result.fields();
    let contents: Vec<_> = result.items("contents").iter().map(qualify).collect();
    result
        .without(&["contents"])
        .with("contents", &contents)
        .end()
}

impl Exchange {
    pub async fn list_resources(&self, listing: Listing) -> Outcome<Object> {
        let providers = self.caller.providers().await?;
        let items = gather(&providers, listing).await;
        let mut claims = HashMap::<&str, usize>::new();
        for item in &items {
            *claims.entry(&item.id).or_default() += 1;
        }
        let describe = |Item {
                            provider,
                            id,
                            fields,
                        }: &Item| {
            // A server must not pass for another by writing that form itself.
            let id = match claims[id.as_str()] > 1 || id.starts_with(SCHEME) {
                true => &qualified(&provider.name, id),
                false => id,
            };
            let own_name = fields.string("name").unwrap_or_else(|| id.clone());
            let name = match provider.prefix.as_str() {
                "" => own_name,
                prefix => format!("{prefix}__{own_name}"),
            };
            let rest = fields.without_nulls_or(&[listing.id_key(), "name"]);
            Object::new()
                .with(listing.id_key(), id)
                .with("name", &name)
                .and(&rest)
        };
        self.page(listing, &items, describe)
    }

    /// The server that has a resource or a template, and its own URI for it.
    pub async fn find_resource(&self, uri: &str) -> Outcome<(Provider, String)> {
        let mut providers = self.caller.providers().await?;
        let unknown = || self.not_found(uri, format!("there is no resource {}", excerpt(uri)));
        if let Some((server, own)) = split_qualified(uri) {
            let named = providers
                .into_iter()
                .find(|provider| provider.name == server);
            return Ok((named.ok_or_else(unknown)?, own.into()));
        }
        providers.retain(|provider| {
            Capability::Resources.is_among(provider.client.description().capabilities.as_ref())
        });
        if providers.len() > 1 {
            providers = claimants(&providers, uri).await;
        }
        match &providers[..] {
            [] => Err(unknown()),
            [only] => Ok((only.clone(), uri.into())),
            several => {
                let forms: Vec<_> = (several.iter())
                    .map(|each| qualified(&each.name, &excerpt(uri)))
                    .collect();
                let forms = quoted(forms.iter().map(String::as_str));
                Err(Failure::invalid_params(format!(
                    "several servers have this URI, so ask for one of {forms}"
                )))
            }
        }
    }

    fn not_found(&self, uri: &str, message: String) -> Failure {
        let code = match self.request.era {
            Era::Modern => rpc::INVALID_PARAMS,
            Era::Legacy => rpc::RESOURCE_NOT_FOUND,
        };
        Failure::new(code, message).with_data(object! { "uri": uri })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_qualified_uri_gives_back_its_server_and_its_uri() {
        for (server, uri) in [("docs", "file:///a/b.txt"), ("a/b 天", "waypost://x/y?z#")] {
            assert_eq!(
                split_qualified(&qualified(server, uri)),
                Some((server.into(), uri))
            );
        }
    }

    #[test]
    fn a_template_fits_by_its_literal_parts() {
        assert!(fits_template(
            "db://{table}/rows{?limit}",
            "db://orders/rows?limit=3"
        ));
        assert!(fits_template(
            "db://{table}/rows{?limit}",
            "db://orders/rows"
        ));
        assert!(!fits_template("db://{table}/rows", "db://orders/columns"));
    }
}
