//! Finding tools by what they do: BM25, joined with the app's embeddings if it has any.

use std::rc::Rc;

use super::{
    Entry, Filter, Hub,
    words::{spaced, terms},
};
use crate::{error::Result, json::Json, map::Map};

pub const DEFAULT_FOUND: u64 = 5;
const SATURATION: f32 = 2.0;
const LENGTH_PENALTY: f32 = 0.4;
const NAME_WEIGHT: f32 = 2.0;
const PARAMETER_WEIGHT: f32 = 0.5;
/// Of a BM25 score, beside similarities that are measured in standard deviations.
const WORD_WEIGHT: f32 = 0.1;
/// Of a query, a description, or a tool's parameters together.
const MAX_TEXT_BYTES: usize = 8 << 10;

#[derive(Default)]
pub struct Index {
    /// By term: each tool that has it, and how often.
    postings: Map<Vec<(usize, f32)>>,
    lengths: Vec<f32>,
}

fn bounded(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

/// The name, the description and the parameters.
fn texts(entry: &Entry) -> [String; 3] {
    let (tool, mut parameters) = (&entry.tool, String::new());
    for (name, property) in tool.input_schema.fields().fields("properties").entries() {
        parameters += &format!("{name} {} ", property.fields().string("description").unwrap_or_default());
    }
    let title = tool.rest.clone().fields().string("title").unwrap_or_default();
    // The full name has lost any letters outside ASCII.
    let own_name = entry.policy.rename.as_ref().unwrap_or(&tool.name);
    [
        format!("{own_name} {title}"),
        tool.description.clone().unwrap_or_default(),
        format!("{} {parameters}", entry.spec.policy.prefix),
    ]
}

impl Index {
    pub fn new(entries: &[Rc<Entry>]) -> Self {
        let mut index = Self::default();
        for (place, entry) in entries.iter().enumerate() {
            let mut length = 0.0;
            for (text, weight) in texts(entry).iter().zip([NAME_WEIGHT, 1.0, PARAMETER_WEIGHT]) {
                terms(bounded(text), &mut |term, _| {
                    length += weight;
                    let postings = index.postings.or_default(term);
                    match postings.last_mut() {
                        Some((last, count)) if *last == place => *count += weight,
                        _ => postings.push((place, weight)),
                    }
                });
            }
            index.lengths.push(length);
        }
        index
    }

    fn scores(&self, query: &str) -> Vec<f32> {
        let (tools, mut seen) = (self.lengths.len() as f32, Map::default());
        let (mut scores, usual) = (vec![0.0; self.lengths.len()], self.lengths.iter().sum::<f32>() / tools);
        terms(query, &mut |term, weight| {
            let Some(postings) = self.postings.get(term).filter(|_| seen.insert(term, ())) else { return };
            let rarity = ((tools + 1.0) / (postings.len() as f32 + 0.5)).ln();
            for (place, count) in postings {
                let norm = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * self.lengths[*place] / usual);
                scores[*place] += weight * rarity * count * (SATURATION + 1.0) / (count + norm);
            }
        });
        scores
    }
}

impl Hub {
    /// The best `limit` tools for `query`, best first. Without embeddings, only those that share a word with it.
    pub async fn search(&self, query: &str, filter: &Filter, limit: usize) -> Result<Vec<Rc<Entry>>> {
        let admits = self.sieve(filter)?;
        self.freshen(filter).await?;
        let (table, query) = (self.table(), bounded(query.trim()));
        let (mut scores, mut floor) = (table.index().scores(query), 0.0);
        if let Some(similarities) = self.similarities(query, &table.listed).await {
            floor = f32::NEG_INFINITY;
            scores
                .iter_mut()
                .zip(similarities)
                .for_each(|(score, similarity)| *score = similarity + *score * WORD_WEIGHT);
        }
        let (mut ranks, mut best) = (Vec::new(), Vec::new());
        for (entry, score) in table.listed.iter().zip(scores) {
            let score = if entry.name == query { f32::INFINITY } else { score };
            let place = ranks.partition_point(|other| *other >= score);
            if score > floor && place < limit && admits(entry) {
                ranks.insert(place, score);
                best.insert(place, entry.clone());
                ranks.truncate(limit);
                best.truncate(limit);
            }
        }
        Ok(best)
    }

    /// In standard deviations, since each model has a scale of its own.
    async fn similarities(&self, query: &str, entries: &[Rc<Entry>]) -> Option<Vec<f32>> {
        let similarity = self.setup.hooks.similarity.as_ref().filter(|_| !query.is_empty() && !entries.is_empty())?;
        let text = |entry: &Rc<Entry>| {
            let [name, description, _] = texts(entry);
            format!("{}: {}", spaced(name.trim()).replace('_', " "), bounded(&description))
        };
        let asked = object! { "query": query, "texts": entries.iter().map(text).collect::<Vec<_>>() };
        let given = similarity(object! {}, asked.end()).await;
        let given = given.map_err(|error| {
            self.setup.warn(&format!("searched by words alone, since `embed` failed: {}", error.message))
        });
        let values: Vec<f32> =
            given.ok()?.items()?.iter().map(|value| Json::number(value).unwrap_or(0.0) as f32).collect();
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        let spread =
            (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / values.len() as f32).sqrt();
        Some(values.iter().map(|value| value / spread.max(1e-6)).collect())
    }
}
