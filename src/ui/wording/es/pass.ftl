pass-actions-had-to-wait =
    { $count ->
        [one] { $count } acción ha tenido que esperar: { $reason }
       *[other] { $count } acciones han tenido que esperar: { $reason }
    }
pass-snapshots-are-now-off =
    las instantáneas se han desactivado: ahora Deshacer retira los mensajes pero deja los archivos como están, también
    en los turnos anteriores
    .hint = `clean{ $agent_flag } --snapshots enable` las vuelve a activar
pass-snapshots-will-be-off =
    `clean` desactivará las instantáneas: a partir de entonces, Deshacer retira los mensajes pero deja los archivos como
    están, también en los turnos anteriores
    .hint = para conservar Deshacer, usa --snapshots enable --snapshot-max-age 14d
pass-database-is-large =
    { $name } ocupa { $size }, más que --warn-size { $limit }; sus sesiones más grandes son { $largest }
    .hint = `scan` muestra cuánto liberaría cada opción
pass-backups-of-others =
    { $count ->
        [one] --backup-keep no cuenta { $count } copia de seguridad que no figura en el diario de esta carpeta personal
       *[other] --backup-keep no cuenta { $count } copias de seguridad que no figuran en el diario de esta carpeta
            personal
    }
pass-holes-keep-the-length =
    el disco ha recuperado las páginas libres de { $name }, pero `ls` mostrará el tamaño anterior hasta que se
    reconstruya
    .hint = `du` muestra lo que ocupa; `clean` la reconstruye cuando el agente se haya detenido
pass-file-system-has-no-holes =
    este sistema de archivos no admite huecos, así que el archivo no puede reducirse con el agente en ejecución
pass-events-too-large-for-live =
    { $count ->
        [one] todos salvo { $count } evento demasiado grande para una transacción corta
       *[other] todos salvo { $count } eventos demasiado grandes para una transacción corta
    }
pass-change-too-large-for-live =
    supera { $limit }, demasiado para una transacción corta mientras { $agent } está en ejecución
pass-may-be-pinned-now = puede que se haya fijado desde la inspección
pass-changed-while-archived = cambió mientras se archivaba
pass-log-is-gone = ya no existe
pass-log-was-reopened = se ha vuelto a abrir
pass-log-was-replaced = se ha sustituido
pass-log-has-new-lines = tiene líneas nuevas
pass-removing-files = eliminando archivos
pass-archiving-and-removing = archivando y eliminando
pass-moved = de { $old } a { $new }
pass-nothing-moved-while-running =
    { $agent ->
        [OpenCode] { $agent } está en ejecución, así que no se ha movido nada; detenlo primero (en 2.x, con `opencode service stop`)
       *[other] { $agent } está en ejecución, así que no se ha movido nada; detenlo primero
    }
pass-agent-process = { $agent } ({ $name }, proceso { $id })
pass-wait-for-quiet-day = una pasada lo hará cuando la sesión lleve un día sin actividad
pass-stop-other-program = vuelve a ejecutarlo cuando ese programa se haya detenido
pass-next-start = se hará en un inicio en el que no haya otro { $agent } en ejecución
pass-clean-without-live = `clean` sin --live lo hará cuando { $agent } se haya detenido
pass-repeat-without-live = ninguna pasada lo hará por sí sola; detén { $agent } y vuelve a ejecutarlo sin --live
pass-stop-agent-or-go-live =
    { $agent ->
        [OpenCode] detén { $agent } y vuelve a ejecutarlo, o añade --live o --quit-agent; `opencode service stop` detiene el servicio en segundo plano de 2.x
       *[other] detén { $agent } y vuelve a ejecutarlo, o añade --live
    }
pass-stop-agent =
    { $agent ->
        [OpenCode] vuelve a ejecutarlo cuando { $agent } se haya detenido; `opencode service stop` detiene el servicio en segundo plano de 2.x
       *[other] vuelve a ejecutarlo cuando { $agent } se haya detenido
    }
