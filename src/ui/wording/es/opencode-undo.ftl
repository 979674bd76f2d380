opencode-undo-armed-turns-in-skipped-database =
    antes hay que neutralizar los turnos anteriores de { $database }, y la base de datos se omite
    .hint = haz una pasada sin --skip database, o usa --snapshots keep
opencode-undo-database-may-have-armed-turns =
    no se ha podido leer { $database }, que puede tener turnos anteriores que las necesiten para Deshacer
opencode-undo-sessions-are-in-json-files =
    esta versión guarda sus sesiones en archivos JSON, donde no se puede neutralizar Deshacer
    .hint = actualiza { $agent } o usa --snapshots keep
opencode-undo-database-cannot-be-checked-again = las instantáneas siguen activadas: no se puede leer { $database }
opencode-undo-turns-are-still-armed = algunos turnos de { $database } aún las necesitan para Deshacer
opencode-undo-name-by-flag = si está en uso, añade --db { $path }; si es una copia, sácala de la carpeta de datos
opencode-undo-name-by-variable =
    si está en uso, define { $name }={ $path } y omite --home; si es una copia, sácala de la carpeta de datos
opencode-undo-unnamed-database-needs-snapshots =
    { $database } no se toca, y tiene turnos propios que las necesitan para Deshacer o Rehacer
opencode-undo-unnamed-database-is-unreadable =
    { $database } puede tener turnos que las necesiten para Deshacer: { $cause }
    .hint = si no está en uso, sácala de la carpeta de datos
opencode-undo-databases-cannot-be-listed =
    otra base de datos puede tener turnos que las necesiten para Deshacer: { $cause }
opencode-undo-database-is-out-of-sight =
    { $sign } indica que { $agent } se ha ejecutado aquí, pero no hay ninguna base de datos en la que neutralizar sus
    turnos
    .hint = monta o indica su base de datos, o usa --snapshots keep
opencode-undo-snapshots-are-still-off = las instantáneas siguen desactivadas
opencode-undo-agent-is-running = { $agent } está en ejecución
opencode-undo-snapshots-are-gone =
    { $sessions ->
        [one] en algunos turnos anteriores de { $sessions } sesión, Deshacer sigue dejando los archivos como están: sus
            instantáneas ya no existen o no se archivaron
       *[other] en algunos turnos anteriores de { $sessions } sesiones, Deshacer sigue dejando los archivos como están:
            sus instantáneas ya no existen o no se archivaron
    }
opencode-undo-archive-is-partly-unreadable = puede que algunos turnos sigan neutralizados: { $cause }
opencode-undo-entry-is-unreadable = los turnos de { $session } siguen neutralizados: { $cause }
opencode-undo-project-turns-snapshots-off =
    los turnos de { $folder } siguen neutralizados: su propia configuración desactiva las instantáneas
opencode-undo-store-is-unreadable =
    los turnos antiguos del almacén de instantáneas { $project } siguen neutralizados: { $cause }
opencode-undo-restored-while-snapshots-are-off =
    las instantáneas están desactivadas, así que Deshacer deja los archivos como están en los turnos restaurados
    .hint = `clean{ $flag } --snapshots enable` lo recupera, mientras existan las instantáneas
