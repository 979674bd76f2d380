scan-no-content-rule-offered = no se ofrece ninguna regla de contenido para { $agent }: { $doubt }
scan-not-known-to-be-safe = esta versión no sabe si se puede eliminar sin riesgo
scan-much-in-caches = { $agent } tiene { $bytes } de cachés y trabajo abandonado
    .hint = --caches elimina lo que no está en uso; pruébalo con --dry-run
scan-much-is-left-alone =
    { $left_alone } de los { $total } de { $agent } quedan fuera de todas las reglas y no se tocan. Lo más grande:
    { $parts }
scan-temp-folder-unseen = no se ha examinado la carpeta temporal, donde { $agent } guarda esto: { $contents }
    .hint = indícala con --tmp-dir
scan-caches = cachés y trabajo abandonado
scan-media = grabaciones e imágenes antiguas
scan-quiet-snapshots = Deshacer en proyectos inactivos
scan-all-snapshots = los almacenes de Deshacer
scan-old-copies = copias viejas de sesiones importadas
scan-compacted-history = historial que ya no se lee al reanudar
scan-large-patches = diffs y copias de archivos grandes
scan-old-subagents = sesiones antiguas de subagentes
scan-sessions-quiet-for = sesiones con { $days } días de inactividad
scan-pass-over = la misma pasada en { $agent }
scan-caches-of =
    { $on_top_of_pass ->
        [yes] eso y las cachés de { $agent }
       *[no] las cachés de { $agent }
    }
scan-media-of =
    { $on_top_of_pass ->
        [yes] eso y los archivos multimedia de { $agent }
       *[no] los archivos multimedia de { $agent }
    }
scan-part-with-reason = { $name } ({ $size }), que { $reason }
