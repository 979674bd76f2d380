opencode-restore-agent-is-running =
    { $agent_title ->
        [OpenCode] { $agent_title } está en ejecución; detenlo o añade --live; `opencode service stop` detiene el
            servicio en segundo plano de 2.x
       *[other] { $agent_title } está en ejecución; detenlo o añade --live
    }
opencode-restore-too-large-beside-agent =
    supera { $limit }, demasiado para restaurarlo mientras { $agent_title } está en ejecución; detenlo
opencode-restore-moved-before-upgrade = se trasladó antes de actualizar a 2.x
    .hint = `relocate NUEVA ANTIGUA` la devuelve a su sitio
opencode-restore-other-version-is-here = se archivó en otra carpeta personal, y esta tiene su propia versión
    .hint = restáurala en aquella carpeta personal, o en una que no la tenga
opencode-restore-generation-differs =
    se archivó desde una base de datos { $archived }, y esta es { $present }, que no leería sus filas
    .hint = restáurala en una carpeta personal de esa generación; `show`, `search` y `export` aún la leen
opencode-restore-rest-of-session-is-gone = el resto de la sesión ya no está en la base de datos
    .hint = `show { $id } --dump --all` lee lo que hay en el archivo histórico
opencode-restore-no-database = no hay ninguna base de datos donde ponerla
    .hint = inicia OpenCode una vez para crearla
opencode-restore-redo-needs-snapshots =
    { $id } tiene una reversión pendiente, y Rehacer falla si las instantáneas están desactivadas
    .hint = ejecuta `clean{ $agent_flag } --snapshots enable` antes de usar Rehacer
opencode-restore-undo-of-converted-turns-is-disarmed =
    Deshacer deja tus archivos como están en los turnos que proceden de 1.x
opencode-restore-unreadable-rows-are-left-out =
    { $rows ->
        [one] { $id } se ha restaurado sin { $rows } fila cuyo JSON no se puede leer
       *[other] { $id } se ha restaurado sin { $rows } filas cuyo JSON no se puede leer
    }
opencode-restore-legacy-files-are-flawed = { $id }: { $flaw }
opencode-restore-rows-differ-from-backup = las filas de { $table } no son las de la copia de seguridad
opencode-restore-reading-back = comprobando el resultado
opencode-restore-restoring = restaurando
opencode-restore-backup-does-not-read-back =
    la copia de seguridad se ha puesto en su lugar, pero no se lee correctamente: { $cause }
opencode-restore-run-doctor-with-saved = ejecuta `doctor`; lo que se sustituyó está en { $saved }
opencode-restore-run-doctor = ejecuta `doctor`
