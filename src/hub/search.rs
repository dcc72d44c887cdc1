//! Finding tools by what they do: BM25, joined with the app's embeddings and reranker if it has any.

use std::rc::Rc;

use super::{
    Hub,
    bm25::{self, Terms, WeightedText},
    listing::Filter,
    meaning::{relevances, similarities},
    setup::Setup,
    terms::spaced,
    tool::CatalogTool,
};
use crate::{auth::Account, error::Result};

pub const DEFAULT_FOUND: u64 = 5;
pub(super) const NAME_WEIGHT: f32 = 2.0;
const PARAMETER_WEIGHT: f32 = 0.5;
/// The weight of a BM25 score, beside similarities that are measured in standard deviations.
const WORD_WEIGHT: f32 = 0.1;
/// The same for a reranker's score. One that decides alone does worse than none.
const RERANK_WEIGHT: f32 = 0.4;
/// How many of the best a reranker is shown.
const RERANKED: usize = 20;
/// How much is read of a query, a description, or a tool's parameters together.
const MAX_TEXT_BYTES: usize = 8 << 10;

pub(super) fn bounded(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

/// The texts that a tool is found by.
struct Texts {
    name: String,
    description: String,
    parameters: String,
}

impl Texts {
    fn of(tool: &CatalogTool) -> Self {
        let (definition, mut parameters) = (&tool.definition, String::new());
        for (name, property) in definition
            .input_schema
            .fields()
            .fields("properties")
            .entries()
        {
            parameters += &format!(
                "{name} {} ",
                property.fields().string("description").unwrap_or_default()
            );
        }
        let title = definition
            .rest
            .clone()
            .fields()
            .string("title")
            .unwrap_or_default();
        // The full name would not do, since it has lost any letters outside ASCII.
        let own_name = tool.policy.rename.as_ref().unwrap_or(&definition.name);
        Self {
            name: format!("{own_name} {title}"),
            description: definition.description.clone().unwrap_or_default(),
            parameters: format!("{} {parameters}", tool.owner.prefix),
        }
    }

    fn terms(&self) -> Terms {
        Terms::of_document(&[
            WeightedText {
                text: bounded(&self.name),
                weight: NAME_WEIGHT,
            },
            WeightedText {
                text: bounded(&self.description),
                weight: 1.0,
            },
            WeightedText {
                text: bounded(&self.parameters),
                weight: PARAMETER_WEIGHT,
            },
        ])
    }

    fn for_models(&self) -> String {
        format!(
            "{}: {}",
            spaced(self.name.trim()).replace('_', " "),
            bounded(&self.description)
        )
    }
}

fn word_scores(tools: &[Rc<CatalogTool>], query: &str) -> Vec<f32> {
    let terms: Vec<&Terms> = tools
        .iter()
        .map(|tool| tool.terms.get_or_init(|| Texts::of(tool).terms()))
        .collect();
    bm25::scores_with_feedback(&terms, query)
}

/// Puts a tool first if the query is its full name, and next if it is its own name, or that name's
/// words. Among those that share a name, the other words still decide.
fn name_bonus(tool: &CatalogTool, query: &str) -> f32 {
    const ABOVE_ANY_SCORE: f32 = 1e4;
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        let is_separator = |byte: &u8| b" _-./".contains(byte);
        name.bytes()
            .filter(move |byte| !is_separator(byte))
            .map(|byte| byte.to_ascii_lowercase())
    }
    let own_name = tool.policy.rename.as_ref().unwrap_or(&tool.definition.name);
    let rank = match query {
        _ if tool.name == query => 3.0,
        _ if own_name == query => 2.0,
        "" => 0.0,
        _ if letters(own_name).eq(letters(query)) || letters(&tool.name).eq(letters(query)) => 1.0,
        _ => 0.0,
    };
    rank * ABOVE_ANY_SCORE
}

impl Hub {
    /// The best `limit` tools for `query`, best first. Without embeddings, only those that share a
    /// word with it.
    pub async fn search(
        &self,
        query: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Rc<CatalogTool>>> {
        let admits = self.matcher(filter)?;
        self.refresh_stale_lists(filter).await?;
        let (table, query) = (self.table(), bounded(query.trim()));
        let text_of = |tool: &Rc<CatalogTool>| Texts::of(tool).for_models();
        let texts = || table.listed.iter().map(text_of).collect();
        let by_words = word_scores(&table.listed, query);
        let keeper = Some(&self.account).filter(|account| account.keeps_catalogs);
        let Ranking { scores, floor } = rank(&self.setup, query, by_words, &texts, keeper).await;
        let mut best = Best::new(limit.max(RERANKED));
        for (tool, score) in table.listed.iter().zip(scores) {
            let score = score + name_bonus(tool, query);
            if score > floor && best.has_room_for(score) && admits(tool) {
                best.insert(score, tool.clone());
            }
        }
        let texts = || best.tools.iter().take(RERANKED).map(text_of).collect();
        if !query.is_empty()
            && best.tools.len() > 1
            && let Some(relevances) = relevances(&self.setup, query, &texts).await
        {
            best = best.reranked(&relevances);
        }
        best.tools.truncate(limit);
        Ok(best.tools)
    }
}

/// The tools with the highest scores, best first. Of equals, the earlier stays ahead.
struct Best {
    scores: Vec<f32>,
    tools: Vec<Rc<CatalogTool>>,
    limit: usize,
}

impl Best {
    fn new(limit: usize) -> Self {
        Self {
            scores: Vec::new(),
            tools: Vec::new(),
            limit,
        }
    }

    fn place_of(&self, score: f32) -> usize {
        self.scores.partition_point(|other| *other >= score)
    }

    fn has_room_for(&self, score: f32) -> bool {
        self.place_of(score) < self.limit
    }

    fn insert(&mut self, score: f32, tool: Rc<CatalogTool>) {
        let place = self.place_of(score);
        self.scores.insert(place, score);
        self.tools.insert(place, tool);
        self.scores.truncate(self.limit);
        self.tools.truncate(self.limit);
    }

    /// `relevances` are those of the first tools. The others stay behind them.
    fn reranked(self, relevances: &[f32]) -> Self {
        let mut reranked = Self::new(self.limit);
        for (place, (score, tool)) in self.scores.into_iter().zip(self.tools).enumerate() {
            let joined = |relevance: &f32| score + relevance * RERANK_WEIGHT;
            reranked.insert(
                relevances.get(place).map_or(f32::NEG_INFINITY, joined),
                tool,
            );
        }
        reranked
    }
}

/// A score for each document. Only those above the `floor` count as found.
pub(super) struct Ranking {
    pub scores: Vec<f32>,
    pub floor: f32,
}

/// Joins the documents' scores by words with the app's embeddings of their `texts`, if it has any.
pub(super) async fn rank(
    setup: &Setup,
    query: &str,
    by_words: Vec<f32>,
    texts: &dyn Fn() -> Vec<String>,
    keeper: Option<&Account>,
) -> Ranking {
    let similarities = match query.is_empty() || by_words.is_empty() {
        true => None,
        false => similarities(setup, query, texts, keeper).await,
    };
    let Some(similarities) = similarities else {
        return Ranking {
            scores: by_words,
            floor: 0.0,
        };
    };
    let joined = |(score, similarity): (&f32, f32)| similarity + score * WORD_WEIGHT;
    Ranking {
        scores: by_words.iter().zip(similarities).map(joined).collect(),
        floor: f32::NEG_INFINITY,
    }
}
