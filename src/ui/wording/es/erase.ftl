erase-question =
    { $damaged ->
        [yes]
            { $count ->
                [one] ¿Borrar para siempre las entradas dañadas de { $count } sesión del archivo histórico?
               *[other] ¿Borrar para siempre las entradas dañadas de { $count } sesiones del archivo histórico?
            }
       *[no]
            { $count ->
                [one] ¿Borrar para siempre { $count } sesión del archivo histórico?
               *[other] ¿Borrar para siempre { $count } sesiones del archivo histórico?
            }
    }
erase-nothing-done = no se ha borrado nada
erase-would-erase =
    { $damaged ->
        [yes]
            { $count ->
                [one] Se borrarían las entradas dañadas de { $count } sesión; no se ha cambiado nada.
               *[other] Se borrarían las entradas dañadas de { $count } sesiones; no se ha cambiado nada.
            }
       *[no]
            { $count ->
                [one] Se borraría { $count } sesión; no se ha cambiado nada.
               *[other] Se borrarían { $count } sesiones; no se ha cambiado nada.
            }
    }
erase-erased =
    { $damaged ->
        [yes]
            { $count ->
                [one] Se han borrado las entradas dañadas de { $count } sesión del archivo histórico.
               *[other] Se han borrado las entradas dañadas de { $count } sesiones del archivo histórico.
            }
       *[no]
            { $count ->
                [one] Se ha borrado { $count } sesión del archivo histórico.
               *[other] Se han borrado { $count } sesiones del archivo histórico.
            }
    }
erase-not-searched = `history` conserva los ids y los títulos; no se ha buscado en registros ni en exportaciones
    .hint = si contenía un secreto, cámbialo
erase-may-still-hold = Estos archivos aún pueden contenerlo, en sus filas o en sus páginas libres:
erase-no-trace = No queda rastro en las bases de datos de OpenCode y sus derivados, ni en sus copias de seguridad.
