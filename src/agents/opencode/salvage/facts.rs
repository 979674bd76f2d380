//! What a salvage has to tell the user. The words are in `ui/wording/opencode_salvage.rs`.

#[derive(Debug)]
pub enum SalvageFact {
    NoKnownTables,
    EventsMayBeLost,
    WalWasMended { frames: u64 },
    WalHasLostFrames { frames: u64 },
    WalDoesNotFit,
    RowsDifferedFromEvents { rows: u64 },
    DefinitionsWereBorrowed { tables: Vec<String> },
    DefinitionIsDamaged { table: String },
    RowsAreUnconfirmed { rows: u64 },
    RowsFitSeveralTables { rows: u64 },
    MigrationsAreDamaged,
    TriggerOrViewIsDamaged { name: String },
    LegacyFilesAreUnreadable { files: u64 },
}
