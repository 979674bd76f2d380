plan-reasons-expired = { $what } con más de { $age }
plan-reasons-over-total-size = { $what }: más de { $limit } en total
plan-reasons-several =
    { $count ->
        [one] { $count } elemento: { $reason }
       *[other] { $count } elementos: { $reason }
    }
plan-reasons-volume-too-old = tiene más de { $limit }
plan-reasons-archive-too-large = más de { $limit } en total
plan-reasons-cold-transcript = lleva { $time } sin actividad
plan-reasons-store-without-session = su proyecto no tiene sesiones
plan-reasons-project-quiet = su proyecto lleva { $time } sin actividad
plan-reasons-stores-too-large = su proyecto lleva { $time } sin actividad, y los almacenes superan { $limit }
plan-reasons-store-expired = las instantáneas están desactivadas, y la última es de hace { $time }
plan-reasons-snapshots-grow = las instantáneas crecen sin límite
plan-reasons-log-too-old = tiene más de { $limit }
plan-reasons-log-began-too-long-ago = empezó hace más de { $limit }
plan-reasons-log-too-many =
    { $limit ->
        [one] queda fuera del límite de { $limit } registro
       *[other] no está entre los { $limit } más recientes
    }
plan-reasons-log-too-large = supera { $limit }
plan-reasons-log-cut-to-its-end = supera { $limit }; se conserva su final
plan-reasons-log-over-total-size = más de { $limit } en total
plan-reasons-log-closed = cerrado
plan-reasons-redundant-events =
    { $count ->
        [one] { $count } evento que nunca se lee al reanudar
       *[other] { $count } eventos que nunca se leen al reanudar
    }
plan-reasons-orphan-events =
    { $count ->
        [one] { $count } evento de una sesión que ya no existe
       *[other] { $count } eventos de una sesión que ya no existe
    }
plan-reasons-block-requested = dejan de guardarse los eventos redundantes
plan-reasons-block-lost-in-upgrade = una actualización ha quitado el bloqueo
plan-reasons-block-removed-by-hand = se quitó a mano
plan-reasons-sync-needs-events = se usan espacios de trabajo o sincronización
plan-reasons-snapshots-still-there =
    { $sessions ->
        [one] las instantáneas de { $sessions } sesión siguen ahí
       *[other] las instantáneas de { $sessions } sesiones siguen ahí
    }
plan-reasons-snapshots-off = sin instantáneas, Deshacer fallaría o perdería trabajo en los turnos anteriores
plan-reasons-store-purged = sin su almacén, Deshacer eliminaría archivos
plan-reasons-snapshots-swept =
    { $sessions ->
        [one] las instantáneas antiguas de { $sessions } sesión ya no existen, así que Deshacer eliminaría archivos
       *[other] las instantáneas antiguas de { $sessions } sesiones ya no existen, así que Deshacer eliminaría archivos
    }
plan-reasons-free-pages = devolver al disco las páginas libres
plan-reasons-large-wal = su WAL ha crecido mucho
plan-reasons-wal-left-behind = ha quedado un WAL abandonado
plan-reasons-in-use = está en uso
plan-reasons-may-be-in-use = puede estar en uso
plan-reasons-with-subagents =
    { $subagents ->
        [one] { $cause }; con { $subagents } subagente
       *[other] { $cause }; con { $subagents } subagentes
    }
plan-reasons-old-copy-is-redundant = su contenido está en el almacenamiento más reciente
plan-reasons-not-read-by-resume = ya no se lee al reanudar
plan-reasons-large-patches = parches guardados de más de { $limit }
plan-reasons-large-attachments = adjuntos de más de { $limit }; el modelo recibe una nota en su lugar
plan-reasons-chosen = por elección tuya
plan-reasons-too-old = lleva { $time } sin actividad, más de { $limit }
plan-reasons-over-budget = es la que lleva más tiempo inactiva, y la base de datos supera { $budget }
plan-reasons-undo-still-armed = antes hay que neutralizar Deshacer en los turnos anteriores
plan-reasons-named-by-keep = indicada en --keep
plan-reasons-protected-in-picker = la protegiste en `pick`
plan-reasons-pinned = está fijada
plan-reasons-title-matches = su título coincide con --keep-title
plan-reasons-recently-restored = restaurada hace menos de { $within }
plan-reasons-recently-active = activa hace menos de { $within }
plan-reasons-time-unreadable = no se puede leer su fecha
plan-reasons-parent-protected = su sesión principal está protegida
plan-reasons-subagent-protected = uno de sus subagentes está protegido
plan-reasons-among-newest = está entre las más recientes de su proyecto
plan-reasons-staying-all-sessions =
    se conservan todas las sesiones de { $agent }: no se ha indicado ninguna regla de contenido
plan-reasons-staying-session = se conserva { $session }: { $why }
plan-reasons-staying-file = se conserva { $place }: { $why }
plan-reasons-staying-store = se conserva el almacén de instantáneas { $project }: { $why }
plan-reasons-staying-old-copy = se conserva la copia antigua de { $session }: { $why }
plan-reasons-clock-may-be-wrong = puede que el reloj esté mal
plan-reasons-no-rule-applies = no le afecta ninguna regla
plan-reasons-store-written-recently = no tiene sesiones aquí, pero se ha escrito en él hace poco
plan-reasons-store-needed-for-undo = hay sesiones que lo necesitan para Deshacer
plan-reasons-store-use-unknown = no se sabe si alguna sesión lo necesita
plan-reasons-log-of-last-day = se ha escrito en el último día
plan-reasons-active-log-within-limits = puede estar abierto, y está dentro de los límites
plan-reasons-log-within-limits = está dentro de los límites

plan-reasons-unfinished-copy = copia inacabada de una base de datos
