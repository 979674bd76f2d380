//! Reports in Spanish.

mod catalogues;
mod reports;
