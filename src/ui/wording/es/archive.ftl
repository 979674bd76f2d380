archive-newer-format = tiene la versión de formato { $version }, y este programa solo lee hasta la { $newest_known }
    .hint = usa un opencode-janitor más reciente
archive-content-is-gone = su contenido no está en el archivo histórico: ha caducado o se eliminó con --no-archive
archive-volume-is-damaged =
    { $sessions ->
        [one] El volumen { $volume } del archivo histórico está dañado y no se puede restaurar lo que contiene de
            { $sessions } sesión; repón una copia de ese archivo, si la tienes, o dalo por perdido.
       *[other] El volumen { $volume } del archivo histórico está dañado y no se puede restaurar lo que contiene de
            { $sessions } sesiones; repón una copia de ese archivo, si la tienes, o dalo por perdido.
    }
archive-volume-and-index-are-damaged =
    El volumen { $volume } del archivo histórico está dañado, y también la lista de lo que contiene ({ $cause }).
archive-database-is-busy = la base de datos está ocupada
archive-cannot-save-present-database = no se puede guardar la base de datos actual, así que se conserva
archive-backup-is-still-in-wal = la base de datos restaurada sigue en su archivo -wal; consérvalo: { $cause }
archive-state-was-rebuilt = { $damage }; se ha reconstruido a partir del diario
archive-checking-archive = comprobando el archivo histórico
archive-may-be-only-good-copy =
    puede ser la única copia buena: la base de datos que la sustituyó falta, es nueva o está dañada
