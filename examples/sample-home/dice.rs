//! Seeded ids and text. The text compresses about as well as real code and prose do.

use fastrand::Rng;

use crate::Millis;

const CORPUS_BYTES: usize = 8_000_000;
const STEMS: &str = "user order cart token cache query index route state event frame chunk retry limit price invoice \
    stream buffer schema record filter cursor worker socket config report metric tenant bucket policy layout theme \
    upload search column parser result status header window batch queue label field range store draft lease shard";
const VERBS: &str = "get set load save parse build find merge check apply render resolve update create remove flush";
const PROSE: &str = "the a to of and is in it that this for not with but so when if we now only before after because \
    test call value error change function file type case line path request returns fails reads writes keeps needs \
    should still every first empty missing wrong slow old new same instead again already never twice here";

pub struct Dice {
    pub rng: Rng,
    code: String,
    prose: String,
    length_factor: f64,
}

impl Dice {
    pub fn new(seed: u64, length_factor: f64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let [stems, verbs, words] = [STEMS, VERBS, PROSE].map(|list| list.split(' ').collect::<Vec<_>>());
        let name = |_| {
            let (verb, stem) = (common(&mut rng, &verbs), common(&mut rng, &stems));
            format!("{verb}{}{}{}", stem[..1].to_uppercase(), &stem[1..], rng.u8(..40))
        };
        let names: Vec<String> = (0..4000).map(name).collect();
        let bytes = (CORPUS_BYTES as f64 * length_factor.max(0.05)) as usize;
        let (mut code, mut prose) = (String::new(), String::new());
        while code.len() < bytes {
            code += &code_line(&mut rng, &stems, &names);
        }
        while prose.len() < bytes {
            let start: Vec<_> = (0..rng.u8(4..14)).map(|_| *common(&mut rng, &words)).collect();
            prose +=
                &format!("Then {} `{}` {}.\n", start.join(" "), common(&mut rng, &names), common(&mut rng, &stems));
        }
        Self { rng, code, prose, length_factor }
    }

    pub fn percent(&mut self, chance: u8) -> bool {
        self.rng.u8(..100) < chance
    }

    /// Mostly small, and now and then several times the mean.
    pub fn around(&mut self, mean: f64) -> usize {
        (-mean * (1.0 - self.rng.f64()).ln()) as usize
    }

    /// Earlier items come up more often.
    pub fn common<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        common(&mut self.rng, items)
    }

    pub fn code(&mut self, mean_bytes: f64) -> &str {
        let length = self.around(mean_bytes * self.length_factor);
        whole_lines(&mut self.rng, &self.code, length)
    }

    pub fn prose(&mut self, mean_bytes: f64) -> &str {
        let length = self.around(mean_bytes * self.length_factor);
        whole_lines(&mut self.rng, &self.prose, length)
    }

    /// Ids sort by time, except those of sessions, where the newest comes first.
    pub fn id(&mut self, prefix: &str, time: Millis) -> String {
        let order = if prefix == "ses" { !time } else { time } & 0xffff_ffff_ffff;
        let tail: String = (0..14).map(|_| self.rng.alphanumeric()).collect();
        format!("{prefix}_{order:012x}{tail}")
    }

    pub fn hash(&mut self) -> String {
        (0..40).map(|_| self.rng.digit(16)).collect()
    }
}

fn common<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[(rng.f64().powi(2) * items.len() as f64) as usize]
}

fn code_line(rng: &mut Rng, stems: &[&str], names: &[String]) -> String {
    let (value, other, call) = (common(rng, stems), common(rng, stems), common(rng, names));
    match rng.u8(..8) {
        0 => format!("}}\n\nexport async function {call}({value}, {other}) {{\n"),
        1 => format!("  if (!{value}.{other}) throw new Error(\"no {other} in {call}\");\n"),
        2 => format!("  return {call}({value}, {});\n", rng.u16(..1000)),
        _ => format!("  const {value} = await {other}.{call}({});\n", common(rng, stems)),
    }
}

fn whole_lines<'a>(rng: &mut Rng, corpus: &'a str, length: usize) -> &'a str {
    let next_line = |from: usize| corpus[from..].find('\n').map_or(corpus.len(), |end| from + end + 1);
    let length = length.min(corpus.len() / 4);
    let start = next_line(rng.usize(..corpus.len() - 2 * length - 1000));
    &corpus[start..next_line(start + length)]
}
