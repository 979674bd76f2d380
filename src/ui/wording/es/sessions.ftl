sessions-column-title = TÍTULO
sessions-column-active = ACTIVIDAD
sessions-column-trim = RECORTE
sessions-column-project = PROYECTO
sessions-column-mark = MARCA
sessions-column-what-went = ELIMINADO
sessions-column-cost = COSTO
sessions-column-model = MODELO
sessions-total =
    { $count ->
        [one] { $count } sesión, { $size }.
       *[other] { $count } sesiones, { $size }.
    }
sessions-total-with-trim =
    { $count ->
        [one] { $count } sesión, { $size }; un recorte quitaría { $trimmed }.
       *[other] { $count } sesiones, { $size }; un recorte quitaría { $trimmed }.
    }
sessions-total-archived =
    { $count ->
        [one] { $count } sesión, { $size } antes de comprimir.
       *[other] { $count } sesiones, { $size } antes de comprimir.
    }
sessions-pinned = fijada
sessions-archived = archivada
sessions-in-source = En { $source }:
sessions-went-all = todo
sessions-went-history = historial
sessions-went-patches = parches
sessions-went-files = archivos
sessions-went-old-copy = copia vieja
sessions-went-events = eventos
sessions-went-for-good = { $what }, sin vuelta

sessions-none = No hay sesiones.
