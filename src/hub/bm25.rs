//! Scoring documents against a query by BM25.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::terms::terms;

const SATURATION: f32 = 3.0;
const LENGTH_PENALTY: f32 = 0.3;
/// How many of the best lend some of their score to documents that are like them, and how much.
const LENDERS: usize = 3;
const LENT: f32 = 0.7;

/// The terms of a tool or a query. They are kept with each tool and not in an index over a user's
/// list, so that users share them even if their lists differ.
pub struct Terms {
    /// In order, each once.
    hashes: Box<[u64]>,
    weights: Box<[f32]>,
}

struct Term {
    hash: u64,
    weight: f32,
}

/// A part of a document, and how much each of its terms counts.
pub struct WeightedText<'a> {
    pub text: &'a str,
    pub weight: f32,
}

impl Term {
    fn new(term: &str, weight: f32) -> Self {
        let mut hasher = FnvHasher::default();
        hasher.write(term.as_bytes());
        Self {
            hash: hasher.finish(),
            weight,
        }
    }
}

impl Terms {
    /// A term weighs more each time that it comes.
    pub fn of_document(parts: &[WeightedText]) -> Self {
        let mut found = Vec::new();
        for part in parts {
            terms(part.text, &mut |term, _| {
                found.push(Term::new(term, part.weight))
            });
        }
        Self::new(found, |repeats| {
            repeats.iter().map(|term| term.weight).sum()
        })
    }

    fn of_query(query: &str) -> Self {
        let mut found = Vec::new();
        terms(query, &mut |term, weight| {
            found.push(Term::new(term, weight))
        });
        Self::new(found, |repeats| repeats[0].weight)
    }

    fn new(mut found: Vec<Term>, weigh: fn(&[Term]) -> f32) -> Self {
        found.sort_by_key(|term| term.hash);
        let distinct = || found.chunk_by(|a, b| a.hash == b.hash);
        Self {
            hashes: distinct().map(|repeats| repeats[0].hash).collect(),
            weights: distinct().map(weigh).collect(),
        }
    }

    /// For each term that `query` has too: its place there, and its weight here.
    fn shared_with(&self, query: &Self, take: &mut dyn FnMut(usize, f32)) {
        let (mut own, mut asked) = (0, 0);
        while let (Some(own_hash), Some(asked_hash)) =
            (self.hashes.get(own), query.hashes.get(asked))
        {
            if own_hash == asked_hash {
                take(asked, self.weights[own]);
            }
            own += usize::from(own_hash <= asked_hash);
            asked += usize::from(asked_hash <= own_hash);
        }
    }
}

/// A score for each of `tools`. How rare a term is, is judged from them alone.
pub fn scores(tools: &[&Terms], query: &str) -> Vec<f32> {
    scores_for(tools, &Terms::of_query(query))
}

/// The same with pseudo-relevance feedback: a tool that shares a word with the query gains by being
/// like the best, whose words say more of the subject than a short query does.
pub fn scores_with_feedback(tools: &[&Terms], query: &str) -> Vec<f32> {
    let plain = scores(tools, query);
    let (mut joined, mut left) = (plain.clone(), plain.clone());
    for _ in 0..LENDERS {
        let found = (0..left.len()).filter(|place| left[*place] > 0.0);
        let Some(best) = found.rev().max_by(|a, b| left[*a].total_cmp(&left[*b])) else {
            break;
        };
        left[best] = 0.0;
        let likeness = scores_for(tools, tools[best]);
        for place in (0..plain.len()).filter(|place| *place != best && plain[*place] > 0.0) {
            joined[place] += LENT * plain[best] * likeness[place] / likeness[best];
        }
    }
    joined
}

fn scores_for(tools: &[&Terms], query: &Terms) -> Vec<f32> {
    let lengths: Vec<f32> = tools.iter().map(|tool| tool.weights.iter().sum()).collect();
    let usual_length = lengths.iter().sum::<f32>() / tools.len() as f32;
    let mut tools_with_term = vec![0.0_f32; query.hashes.len()];
    for tool in tools {
        tool.shared_with(query, &mut |term, _| tools_with_term[term] += 1.0);
    }
    let rarities: Vec<f32> = tools_with_term
        .iter()
        .map(|count| ((tools.len() as f32 + 1.0) / (count + 0.5)).ln())
        .collect();
    let mut scores = vec![0.0; tools.len()];
    for (place, tool) in tools.iter().enumerate() {
        let norm =
            SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * lengths[place] / usual_length);
        tool.shared_with(query, &mut |term, count| {
            scores[place] +=
                query.weights[term] * rarities[term] * count * (SATURATION + 1.0) / (count + norm);
        });
    }
    scores
}
