//! Forecasting what each change to a session takes in the archive, by trying it out on a sample of the sessions.
//!
//! Sessions differ widely in how well they compress, and so do the parts that each rule takes of them. So each kind of
//! change has its own sample, and a session outside it goes by those that were used at about the same time.

use anyhow::Result;

use crate::agents::opencode::removal::Removal;
use crate::model::{Change, Forecast, Session};
use crate::sqlite::Sweep;

/// A sample has about this many bytes, as far as the two limits on its sessions allow.
const SAMPLED_BYTES: u64 = 12_000_000;
const FEWEST_SAMPLES: u64 = 12;
const MOST_SAMPLES: u64 = 200;
/// How many samples a session that is not in the sample goes by.
const NEIGHBOURS: usize = 48;
const GOLDEN_RATIO: f64 = 0.618_034;

/// A session that a change would take something from.
#[derive(Clone, Copy)]
pub struct Candidate {
    /// Its place in the list of sessions.
    pub index: usize,
    /// What the change takes from it.
    pub bytes: u64,
    /// What its files free on the disk beyond that.
    pub file_bytes: u64,
}

/// Gives each candidate its forecast for `change`. `describe` returns what the change takes from a session.
pub fn forecast<'a>(
    change: Change,
    mut candidates: Vec<Candidate>,
    sessions: &mut [Session],
    pruned: Option<&Sweep>,
    describe: impl Fn(&str) -> Result<Removal<'a>>,
) {
    candidates.retain(|candidate| candidate.bytes > 0);
    candidates.sort_by_key(|candidate| sessions[candidate.index].info.last_active);
    let (hits, bytes_per_hit) = sample(&candidates);

    // A trial that fails only leaves the estimate coarser. The pass reports the same error for that session.
    let try_out = |candidate: &Candidate| describe(&sessions[candidate.index].info.id)?.try_out(pruned);
    let mut trials = vec![None; candidates.len()];
    // What each sample says about `bytes_per_hit` bytes, with its position among the candidates.
    let mut typical = Vec::new();
    for position in hits {
        let candidate = &candidates[position];
        let Ok(trial) = try_out(candidate) else { continue };
        trials[position] = Some(trial);
        // A larger session is in every sample, so it stands only for itself.
        if candidate.bytes < bytes_per_hit {
            typical.push((position, trial.scaled(bytes_per_hit, candidate.bytes)));
        }
    }
    for (position, (candidate, trial)) in candidates.iter().zip(trials).enumerate() {
        if let Some(forecast) = trial.or_else(|| by_neighbours(&typical, position, candidate.bytes, bytes_per_hit)) {
            let forecast = Forecast { file_bytes: candidate.file_bytes, ..forecast };
            let forecasts = &mut sessions[candidate.index].forecasts;
            // Most sessions get one forecast, and room for four would add up over many sessions.
            forecasts.reserve_exact(1);
            forecasts.push((change, candidate.bytes, forecast));
        }
    }
}

/// Picks candidates with a chance in proportion to their bytes. Returns their positions, and how many bytes each pick
/// stands for. That is 0 if all are picked.
fn sample(candidates: &[Candidate]) -> (Vec<usize>, u64) {
    let total: u64 = candidates.iter().map(|candidate| candidate.bytes).sum();
    let count = candidates.len() as u64;
    if count <= FEWEST_SAMPLES || (count <= MOST_SAMPLES && total <= SAMPLED_BYTES) {
        return ((0..candidates.len()).collect(), 0);
    }
    let squares: f64 = candidates.iter().map(|candidate| (candidate.bytes as f64).powi(2)).sum();
    let bytes_of_usual_pick = (squares / total as f64).max(1.0) as u64;
    let picks = (SAMPLED_BYTES / bytes_of_usual_pick).clamp(FEWEST_SAMPLES, MOST_SAMPLES);
    let step = total.div_ceil(picks);

    // There is one pick in each step. Picks at equal distances could follow a regular pattern among the sessions.
    let offset_of = |pick: u64| pick * step + ((pick as f64 * GOLDEN_RATIO + 0.5).fract() * step as f64) as u64;
    let mut hits = Vec::new();
    let mut next_pick = 0;
    let mut end = 0;
    for (position, candidate) in candidates.iter().enumerate() {
        end += candidate.bytes;
        if offset_of(next_pick) < end || candidate.bytes >= step {
            hits.push(position);
        }
        while offset_of(next_pick) < end {
            next_pick += 1;
        }
    }
    (hits, step)
}

/// The forecast for `bytes` by the samples around `position`, if there are any.
fn by_neighbours(typical: &[(usize, Forecast)], position: usize, bytes: u64, bytes_per_hit: u64) -> Option<Forecast> {
    let nearest = typical.partition_point(|&(sampled, _)| sampled < position);
    let start = nearest.saturating_sub(NEIGHBOURS / 2).min(typical.len().saturating_sub(NEIGHBOURS));
    let neighbours = &typical[start..typical.len().min(start + NEIGHBOURS)];
    if neighbours.is_empty() {
        return None;
    }
    let mut sum = Forecast::default();
    for &(_, forecast) in neighbours {
        sum += forecast;
    }
    Some(sum.scaled(bytes, bytes_per_hit * neighbours.len() as u64))
}
