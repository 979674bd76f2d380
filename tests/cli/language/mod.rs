//! Reports in Spanish.

mod catalogues;
