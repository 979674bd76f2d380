pass-report-before-and-after = Antes: { $before }. Después: { $after }.
pass-report-why-nothing-was-freed =
    No se ha recuperado espacio: el archivo histórico también ocupa, y una base de datos se reserva algo de sitio
    para filas nuevas.
pass-report-verbose-lists-each = Con -v se muestra cada archivo y cada sesión.
pass-report-bring-back = Para recuperarlo: opencode-janitor restore --run { $run }{ $locations }
pass-report-not-archived = No se ha archivado nada, así que esto no se puede deshacer.
pass-report-restorable =
    { $count ->
        [one]
            { $others ->
                [0] Se puede deshacer { $count } eliminación de { $size }.
                [one] Se puede deshacer { $count } eliminación de { $size }; la otra acción, no.
               *[other] Se puede deshacer { $count } eliminación de { $size }; las otras { $others } acciones, no.
            }
       *[other]
            { $others ->
                [0] Se pueden deshacer { $count } eliminaciones ({ $size } en total).
                [one] Se pueden deshacer { $count } eliminaciones ({ $size } en total); la otra acción, no.
               *[other] Se pueden deshacer { $count } eliminaciones ({ $size } en total); las otras { $others } acciones, no.
            }
    }

## The summary starts with one of these.

pass-report-nothing-to-clean = No hay nada que limpiar
pass-report-nothing-changed = No se ha cambiado nada
pass-report-would-free =
    { $count ->
        [one] Se liberarían unos { $size } con { $count } acción; no se ha cambiado nada
       *[other] Se liberarían unos { $size } con { $count } acciones; no se ha cambiado nada
    }
pass-report-freed =
    { $count ->
        [one] Se han liberado { $size } con { $count } acción ({ $seconds } s)
       *[other] Se han liberado { $size } con { $count } acciones ({ $seconds } s)
    }

## Each of these is a whole clause, which follows after a semicolon.

pass-report-archive-grew = el archivo histórico ha crecido { $size }
pass-report-backups-grew = las copias de seguridad han crecido { $size }
pass-report-deferred =
    { $deferred ->
        [one] queda { $deferred } acción para más tarde
       *[other] quedan { $deferred } acciones para más tarde
    }
pass-report-failed =
    { $failed ->
        [one] ha fallado { $failed } acción
       *[other] han fallado { $failed } acciones
    }
pass-report-errors =
    { $errors ->
        [one] la pasada ha fallado con { $errors } error
       *[other] la pasada ha fallado con { $errors } errores
    }

pass-report-wait-with-homes = --wait retrasaría las demás carpetas personales; usa --live, o indica una con --home
pass-report-waiting = Esperando a que se detenga { $agent }.

pass-report-quit-with-homes = --quit-agent es para una sola carpeta personal; usa --live, o indica una con --home

pass-report-cannot-write-metrics = no se pueden escribir las métricas en { $file }
