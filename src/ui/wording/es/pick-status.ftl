pick-status-all-sessions = Todas las sesiones
pick-status-limit =
    { $is_over ->
        [yes]
            { $is_budget ->
                [yes] supera el presupuesto de { $size }
               *[no] supera el umbral de { $size }
            }
       *[no]
            { $is_budget ->
                [yes] no supera el presupuesto de { $size }
               *[no] no supera el umbral de { $size }
            }
    }

pick-status-quit = ¿Salir y olvidar las marcas?
pick-status-frees-about = libera unos
pick-status-to-restore = ↺ { $count } para restaurar
pick-status-to-delete = ✗ eliminar { $deleted }
pick-status-to-trim = ✂ recortar { $trimmed }
pick-status-other = ✓ otros { $ticked }
pick-status-must-wait = { $waiting } en espera
