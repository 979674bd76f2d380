delete-column-note = NOTA
delete-question =
    { $count ->
        [one]
            { $no_archive ->
                [yes]
                    { $count ->
                        [one] ¿Eliminar { $count } sesión para siempre, sin archivarla?
                       *[other] ¿Eliminar { $count } sesión para siempre, sin archivarlas?
                    }
               *[no]
                    { $count ->
                        [one] ¿Eliminar { $count } sesión tras archivarla, para poder recuperarla con `restore`?
                       *[other] ¿Eliminar { $count } sesión tras archivarlas, para poder recuperarlas con `restore`?
                    }
            }
       *[other]
            { $no_archive ->
                [yes]
                    { $count ->
                        [one] ¿Eliminar { $count } sesiones para siempre, sin archivarla?
                       *[other] ¿Eliminar { $count } sesiones para siempre, sin archivarlas?
                    }
               *[no]
                    { $count ->
                        [one] ¿Eliminar { $count } sesiones tras archivarla, para poder recuperarla con `restore`?
                       *[other] ¿Eliminar { $count } sesiones tras archivarlas, para poder recuperarlas con `restore`?
                    }
            }
    }
delete-nothing-done = no se ha eliminado nada
delete-subagent = es un subagente
