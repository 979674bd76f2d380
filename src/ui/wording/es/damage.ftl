damage-wal-has-lost-its-end =
    el WAL de { $database } ha perdido su final, como tras un corte de luz, así que los últimos cambios se han perdido
damage-saved-before-start =
    el WAL de { $database } está dañado y el agente descartará cambios; ambos archivos se han guardado como { $saved }
    .hint = `restore --all --from { $argument }` recupera las sesiones que haya perdido
damage-not-saved-before-start =
    el WAL de { $database } está dañado y el agente descartará cambios; no se ha podido guardar una copia
damage-repair-does-not-read-back =
    { $database } no se lee tal como se escribió ({ $cause }); el archivo anterior se ha guardado como { $saved }
    .hint = puede que el disco esté fallando; copia el archivo guardado y su -wal a otro, y repáralo allí con --db
damage-repair-is-in-use-already = el agente ya ha abierto { $database }, así que no se han contado sus filas
