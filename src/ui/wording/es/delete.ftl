delete-column-note = NOTA
delete-question =
    { $count ->
        [one]
            { $no_archive ->
                [yes] ¿Eliminar { $count } sesión para siempre, sin archivarla?
               *[no] ¿Eliminar { $count } sesión tras archivarla, para poder recuperarla con `restore`?
            }
       *[other]
            { $no_archive ->
                [yes] ¿Eliminar { $count } sesiones para siempre, sin archivarlas?
               *[no] ¿Eliminar { $count } sesiones tras archivarlas, para poder recuperarlas con `restore`?
            }
    }
delete-nothing-done = no se ha eliminado nada
delete-subagent = es un subagente
