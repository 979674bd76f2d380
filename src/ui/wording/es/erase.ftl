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
erase-not-searched =
    no se ha buscado en los archivos del proyecto, las exportaciones, los informes ni los bloques libres del disco
    .hint = si contenía un secreto, cámbialo
erase-cleaned =
    { $count ->
        [one] Se ha limpiado o eliminado { $count } archivo más.
       *[other] Se han limpiado o eliminado { $count } archivos más.
    }
erase-may-still-hold = Estos lugares aún pueden contenerlo:
erase-more-places = y { $count } más, que --json enumera
erase-place-not-deleted = El agente aún tiene la sesión. Ejecuta `delete` y después `erase` otra vez.
erase-place-text = Tiene parte del mismo texto. Si está en otra sesión, `search` lo encuentra.
erase-place-id = Tiene filas de la sesión, o filas que la mencionan.
erase-place-free-pages = Sus páginas libres pueden tener partes de filas eliminadas.
erase-place-snapshots = No se puede buscar en sus copias de los archivos del proyecto.
erase-place-unreadable = Está dañado, o no se puede leer desde aquí.
erase-no-trace =
    No se ha encontrado rastro de su título ni de tus mensajes archivados en las carpetas del agente, el archivo
    histórico ni las copias conocidas. No se han buscado las líneas cortas, las respuestas ni los turnos deshechos antes
    de eliminarla.
erase-text-is-unknown =
    el archivo histórico ya no tiene el texto de { $session }, así que solo se han buscado su id y su título
erase-text-is-incomplete =
    el archivo histórico ya no tiene todo lo de { $session }, así que no se ha buscado el texto que falta
erase-others-are-unknown =
    el texto que puede ser de otra sesión se ha dejado como está, porque una no se puede leer: { $cause }
erase-text-is-too-long = los mensajes son demasiado largos para buscar todas sus líneas
erase-archive-waits = el archivo histórico lo conserva por ahora, porque de ahí sabe `erase` qué buscar
    .hint = resuelve la causa que se indica aquí y ejecuta `erase` otra vez
erase-still-in-archive = el archivo histórico aún lo incluye después de borrarlo
