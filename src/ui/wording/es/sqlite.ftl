sqlite-corrupt = la base de datos { $path } está dañada y se deja intacta: { $cause }
    .hint = `doctor` dice a qué afecta; `doctor --repair` salva el resto
sqlite-advice-on-corruption = `doctor` dice a qué afecta; `doctor --repair` salva el resto
sqlite-interrupted-transaction = se interrumpió una transacción, y su archivo -journal permite revertirla
    .hint = conserva ese archivo; `clean`, o el próximo inicio del agente, revierte la transacción
sqlite-mounted-without-folder =
    la base de datos { $path } está montada sin su carpeta, así que su WAL no se ve y no se toca
    .hint = monta la carpeta, o limpia con `run` en el contenedor del propio agente
sqlite-agent-is-running =
    { $agent ->
        [OpenCode] { $agent } está en ejecución; detenlo primero (en 2.x, con `opencode service stop`)
       *[other] { $agent } está en ejecución; detenlo primero
    }
sqlite-agent-is-running-on-untrusted-mount =
    { $agent } está en ejecución, y los bloqueos no son fiables en { $mount }; detenlo
sqlite-agent-is-starting = `run` acaba de iniciar el agente
sqlite-opened-by-another-process = otro proceso ha abierto la base de datos
sqlite-opened-during-rebuild = otro proceso abrió la base de datos, así que la reconstrucción se revirtió
sqlite-opened-during-replacement = entretanto, el agente ha abierto la base de datos
sqlite-changed-during-rebuild = la base de datos cambió durante la reconstrucción
sqlite-kept-busy = otro proceso mantiene ocupada la base de datos
sqlite-transaction-takes-too-long = tarda demasiado para una sola transacción con el agente en ejecución
sqlite-reader-blocks-checkpoint = un lector impide incorporar { $wal } del WAL
sqlite-reader-may-need-free-pages = puede que un lector aún necesite las páginas libres
sqlite-write-would-fill-disk = escribir hasta { $needed } casi llenaría el disco
sqlite-rebuild-would-fill-disk = una reconstrucción casi llenaría el disco
sqlite-disk-too-full-beside-agent = el disco está demasiado lleno para escribir con el agente en ejecución
sqlite-too-little-room-to-shrink = para reducirla hacen falta { $needed } libres en { $folder }, que tiene { $free }
    .hint =
        { $has_scratch_dir ->
            [yes] libera ese espacio
           *[no] libera ese espacio, o pon la copia de trabajo en otro disco con --scratch-dir
        }
sqlite-tables-are-gone = se ha restaurado sin { $rows }, porque la base de datos no tiene dónde guardarlas
    .hint = el archivo histórico las conserva, y la sesión sigue figurando en él
sqlite-rows-were-rewritten =
    { $rows ->
        [one] { $rows } fila ha cambiado desde entonces y no puede recuperar lo que se eliminó
       *[other] { $rows } filas han cambiado desde entonces y no pueden recuperar lo que se eliminó
    }
    .hint = el archivo histórico lo conserva, y la sesión sigue figurando en él
sqlite-columns-are-gone =
    la base de datos ya no tiene { $columns }, así que esos valores solo están en el archivo histórico
sqlite-copying-what-stays = copiando lo que se conserva
sqlite-writing-back = escribiéndolo de vuelta
sqlite-removing-rows = eliminando filas
sqlite-giving-pages-back = devolviendo páginas al disco
sqlite-reading-every-page = leyendo todas las páginas
sqlite-rows-of-table =
    { $rows ->
        [one] { $rows } fila de { $table }
       *[other] { $rows } filas de { $table }
    }
