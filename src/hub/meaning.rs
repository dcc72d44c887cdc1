//! What the app's models say of a search: its embeddings, and its reranker. If either fails, the
//! search goes on without it.

use super::setup::Setup;
use crate::{
    auth::Account,
    error::Result,
    host::{Change, Handler},
    json::{Json, Object},
};

/// The similarity of `query` to each of `texts`. Their vectors are kept in the store of `keeper`.
pub(super) async fn similarities(
    setup: &Setup,
    query: &str,
    texts: &dyn Fn() -> Vec<String>,
    keeper: Option<&Account>,
) -> Option<Vec<f32>> {
    let hook = setup.hooks.similarity.as_ref()?;
    let request = object! { "query": query, "texts": texts(), "hasStore": keeper.is_some() };
    let compared = compare(setup, hook, request, keeper).await;
    let warn = |why: &str| {
        setup.warn(&format!(
            "searched by words alone, since `embed` failed: {why}"
        ))
    };
    let cosines = compared.map_err(|error| warn(&error.message)).ok()?;
    Some(standardized(&cosines))
}

/// How well the reranker thinks that each of `texts` fits `query`.
pub(super) async fn relevances(
    setup: &Setup,
    query: &str,
    texts: &dyn Fn() -> Vec<String>,
) -> Option<Vec<f32>> {
    let hook = setup.hooks.rerank.as_ref()?;
    let given = hook(
        Object::new(),
        object! { "query": query, "texts": texts() }.end(),
    )
    .await;
    let warn = |why: &str| setup.warn(&format!("`rerank` is passed over: {why}"));
    Some(standardized(
        &given.map_err(|error| warn(&error.message)).ok()?.items()?,
    ))
}

/// The hook remembers vectors itself, and wants the stored ones only if it lacks some. See
/// `js/search/similarity.ts`.
async fn compare(
    setup: &Setup,
    hook: &Handler,
    request: Object,
    keeper: Option<&Account>,
) -> Result<Vec<Json>> {
    let mut answer = hook(Object::new(), request.clone().end()).await?.fields();
    if let Some(account) = keeper.filter(|_| answer.flag("wantsStored")) {
        let warn = |why: &str| setup.warn(&format!("the tools' vectors are not kept: {why}"));
        let prefix = account.key("vectors", "");
        let segments = account.store.list(&prefix, None, None).await;
        let segments = segments
            .map_err(|error| warn(&error.message))
            .unwrap_or_default();
        let (keys, stored): (Vec<String>, String) = segments.into_iter().unzip();
        answer = hook(Object::new(), request.with("stored", &stored).end())
            .await?
            .fields();
        if let Some(text) = answer.string("toStore") {
            let mut change = Change::default();
            let count = change.put_segments(&prefix, 0, &text);
            change.delete.extend(keys.into_iter().skip(count as usize));
            _ = account
                .store
                .commit(change)
                .await
                .map_err(|error| warn(&error.message));
        }
    }
    Ok(answer.items("cosines"))
}

/// In standard deviations from their mean, since each model has a scale of its own.
fn standardized(scores: &[Json]) -> Vec<f32> {
    let values = || {
        scores
            .iter()
            .map(|score| score.number().unwrap_or(0.0) as f32)
    };
    let count = scores.len() as f32;
    let mean = values().sum::<f32>() / count;
    let variance = values()
        .map(|value| (value - mean) * (value - mean))
        .sum::<f32>()
        / count;
    let spread = variance.sqrt().max(1e-6);
    values().map(|value| (value - mean) / spread).collect()
}
