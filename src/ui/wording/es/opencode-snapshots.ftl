opencode-snapshots-session-is-in-unnamed-database = { $session } está en { $database }, que no se ha indicado con --db
opencode-snapshots-pending-revert = { $session } tiene una reversión pendiente, y Rehacer lo necesita
opencode-snapshots-pending-revert-in-old-tables =
    { $session } tiene una reversión pendiente, que haría falta al volver a 1.x; --drop-imported renuncia a ella
opencode-snapshots-pending-revert-in-archive =
    la sesión archivada { $session } tiene una reversión pendiente, y Rehacer lo necesitaría
opencode-snapshots-session-is-only-in-legacy-json = { $id } lo necesita, y solo está en el JSON antiguo
opencode-snapshots-project-takes-snapshots = la configuración del propio proyecto activa las instantáneas en { $folder }
opencode-snapshots-config-may-turn-snapshots-on = puede que alguna configuración active las instantáneas: { $cause }
opencode-snapshots-folders-are-unknown = no se sabe si su proyecto activa las instantáneas: { $cause }
opencode-snapshots-store-is-still-needed = una sesión aún lo necesita para Deshacer o Rehacer
opencode-snapshots-no-database-to-ask = aquí no hay ninguna base de datos que lo confirme
opencode-snapshots-cannot-tell-which-turns-are-swept =
    no se sabe qué turnos antiguos del almacén de instantáneas { $project_id } se pueden deshacer todavía
opencode-snapshots-stores-are-out-of-sight = los almacenes no están a la vista
opencode-snapshots-snapshot-name-is-invalid = una instantánea tiene un nombre que git no genera
opencode-snapshots-store-is-link-or-mount = su almacén es un enlace o un montaje
opencode-snapshots-alternate-is-out-of-sight = toma objetos de { $folder }, que no está a la vista
    .hint = monta el proyecto en esa ruta, en modo de solo lectura
opencode-snapshots-undo-is-disarmed =
    puede que las instantáneas de { $project } ya no existan, así que Deshacer deja los archivos como están en los
    turnos restaurados
