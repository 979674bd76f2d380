//! Files that OpenCode and its package managers leave behind.

use anyhow::Result;

use super::OpenCode;
use crate::fs::{Item, Place};
use crate::plan::Area;
use crate::survey::{Expiry, Leftover, Pile, WaitsFor};
use crate::units::{Age, HOUR};

/// Installed plugins load without these. OpenCode's own cache folder is another matter: offline it cannot be refilled.
const DOWNLOAD_CACHES: [&str; 3] = [".bun/install/cache", ".npm/_cacache", ".npm/_logs"];

impl OpenCode {
    pub(super) fn spilled_output(&self) -> Result<Vec<Pile>> {
        let mut files = self.data.join("tool-output").files(|name| name.starts_with("tool_"))?;
        for project in self.data.join("shell").folders()? {
            files.extend(project.place.files(|name| name.starts_with("sh_") && name.ends_with(".out"))?);
        }
        let leftovers = files.into_iter().map(Leftover::from).collect();
        Ok(vec![Pile {
            area: Area::Output,
            category: "output",
            what: "spilled output",
            expiry: Expiry::LikeOutput,
            waits_for: WaitsFor::Writers,
            leftovers,
        }])
    }

    pub(super) fn download_caches(&self) -> Vec<Place> {
        self.home.dir.iter().flat_map(|home| DOWNLOAD_CACHES.map(|cache| Place::root(home).join(cache))).collect()
    }

    pub(super) fn caches(&self, is_running: bool) -> Result<Vec<Pile>> {
        let pile = |what, expiry, waits_for, leftovers| Pile {
            area: Area::Caches,
            category: "caches",
            what,
            expiry,
            waits_for,
            leftovers,
        };
        let mut caches = Vec::new();
        for cache in self.download_caches() {
            let Some(folder) = cache.item()?.filter(Item::is_folder) else { continue };
            if !cache.names()?.is_empty() {
                caches.push(folder.into());
            }
        }
        let mut piles = vec![pile("download cache", Expiry::Now, WaitsFor::Agent, caches)];
        if let Some(tmp) = &self.home.tmp {
            // A process that is starting has written its library and not loaded it yet.
            let (expiry, waits_for) =
                if is_running { (Expiry::After(Age(HOUR)), WaitsFor::Writers) } else { (Expiry::Now, WaitsFor::Agent) };
            piles.push(pile(
                "leaked library",
                expiry,
                waits_for,
                Place::root(tmp).files(is_leaked_library)?.into_iter().map(Leftover::from).collect(),
            ));
        }
        Ok(piles)
    }
}

/// `.3f9a…-00000000.so`, which older releases unpack anew at every start.
fn is_leaked_library(name: &str) -> bool {
    let is_hex = |digits: &str| digits.len() >= 8 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    let middle = name.strip_prefix('.').and_then(|rest| rest.strip_suffix(".so"));
    middle
        .and_then(|middle| middle.split_once('-'))
        .is_some_and(|(hash, counter)| is_hex(hash) && is_hex(counter) && counter.len() == 8)
}
