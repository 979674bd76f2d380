scan-report-column-frees = CLEAN LIBERA
scan-report-column-category = CATEGORÍA
scan-report-column-also-frees = LIBERA MÁS
scan-report-column-flag = OPCIÓN
scan-report-column-what-goes = QUÉ ELIMINA
scan-report-column-files = ARCHIVOS
scan-report-column-path = RUTA
scan-report-column-rows = FILAS
scan-report-column-table = TABLA
scan-report-stop-or-go-live =
    { $count ->
        [one] { $agents } está en ejecución: detenlo antes, o usa `clean --live`.
       *[other] { $agents } están en ejecución: detenlos antes, o usa `clean --live`.
    }
scan-report-has-to-stop =
    { $count ->
        [one] { $agents } está en ejecución, y para eso hay que detenerlo.
       *[other] { $agents } están en ejecución, y para eso hay que detenerlos.
    }
scan-report-live-frees-some =
    { $count ->
        [one] { $agents } está en ejecución, y para eso hay que detenerlo. Sin detenerlo, `clean --live` libera unos
            { $size }.
       *[other] { $agents } están en ejecución, y para eso hay que detenerlos. Sin detenerlos, `clean --live` libera
            unos { $size }.
    }
scan-report-how-to-stop-opencode = `opencode service stop` detiene el servicio en segundo plano de 2.x.
scan-report-would-free = `clean` liberaría unos { $size } de { $total }.
scan-report-nothing-to-free = `clean` no tiene nada que liberar en estos { $total }.
scan-report-category =
    { $name ->
        [database] base de datos
        [logs] registros
        [snapshots] instantáneas
        [output] salidas de herramientas
        [caches] cachés
        [config] configuración
        [archive] archivo histórico
        [other] otros
       *[as-it-is] { $name }
    }
scan-report-not-counted =
    { $count ->
        [one] Sin contar: { $count } carpeta que no se puede leer.
       *[other] Sin contar: { $count } carpetas que no se pueden leer.
    }
scan-report-next = Siguiente paso: { $command }
scan-report-more = ({ $count } más)
scan-report-free-pages = (páginas libres)
scan-report-holes = (huecos, que no ocupan espacio)
scan-report-events-blocked-since = Los eventos redundantes están bloqueados. Antes añadían unos { $rate } al día.
scan-report-events-blocked = Los eventos redundantes están bloqueados.
scan-report-events-needed =
    Los eventos redundantes no se bloquean: los necesitan los espacios de trabajo o la sincronización.
scan-report-events-block-lost = Una actualización ha quitado el bloqueo de eventos; `clean{ $agent_flag }` lo repone.
scan-report-events-grow =
    Los eventos redundantes añaden unos { $rate } al día; `clean{ $agent_flag } --events block` lo evita.
scan-report-events-not-blocked =
    Los eventos redundantes no están bloqueados; `clean{ $agent_flag } --events block` los bloquea.

scan-report-one-home = --html es la página de una sola carpeta personal, así que indícala con --home
scan-report-both-need-stdout = `--html -` y --json necesitan la salida estándar; indica un archivo en --html
scan-report-cannot-write = no se puede escribir { $file }
scan-report-wrote = Se ha escrito { $file }.
