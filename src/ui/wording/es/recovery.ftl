recovery-content-is-gone = su contenido no está en el archivo histórico
recovery-second-archive =
    un opencode-janitor que solo tenía montada la carpeta de datos ha creado su propio archivo histórico
    .hint = accede a él con --archive-dir { $folder }
recovery-no-such-run = { $archive } no contiene nada que restaurar de la ejecución «{ $run }»
    .hint = `history` muestra las ejecuciones, y `sessions --archived`, lo que se puede recuperar
recovery-ambiguous-run = «{ $run }» puede referirse a { $count } ejecuciones
    .hint = `history` muestra sus ids completos
recovery-run = la ejecución { $run }
recovery-undoes-runs = deshace su parte de { $runs }
recovery-left-behind-by = { $agent } la dejó atrás
recovery-still-in-archive =
    { $sessions ->
        [one] el archivo histórico aún tiene filas o archivos de { $sessions } sesión
       *[other] el archivo histórico aún tiene filas o archivos de { $sessions } sesiones
    }
    .hint = `sessions --archived` muestra lo que queda, y `restore` lo recupera
recovery-not-all-is-back =
    no se ha recuperado todo lo de la ejecución { $runs }; sigue disponible en el archivo histórico
    .hint = aquello a lo que pertenece ya no existe, o algo más reciente ocupa su lugar
recovery-still-left-behind = se ha copiado, pero su agente sigue sin tenerla
    .hint = su copia antigua sigue igual; ejecuta `doctor`
recovery-cannot-read-back = no se puede comprobar el resultado: { $cause }
    .hint = sigue disponible; ejecuta `doctor` y vuelve a restaurarla
recovery-chosen = por elección tuya
recovery-archived-by-another-home = se conserva lo que otra carpeta personal ha archivado de { $session }
    .hint = ejecuta `erase` en esa carpeta personal
recovery-backups-out-of-sight = las copias de seguridad de { $folder } no se ven desde aquí
recovery-no-database-to-back-up = no se ha encontrado ninguna base de datos que copiar
    .hint = `scan` dice dónde busca y qué hay que montar
recovery-copied-to = en { $file }
recovery-no-room-for-backup = una copia ocupa { $needed }, y en { $folder } caben { $room }
    .hint = indica una carpeta de otro disco
recovery-no-room-for-working-copy = la copia de trabajo no cabe en { $folder }
    .hint = libera espacio, o indica con --scratch-dir una carpeta de otro disco
recovery-repaired-on-shared-folder = está en { $mount }, donde dos máquinas que la compartan pueden volver a dañarla
    .hint = da a cada una su propia carpeta personal
recovery-repaired =
    { $lost_rows ->
        [one]
            { $are_named ->
                [yes] guardada como { $saved }; se ha perdido { $lost_rows } fila de { $sessions }
               *[no] guardada como { $saved }; se ha perdido { $lost_rows } fila
            }
       *[other]
            { $are_named ->
                [yes] guardada como { $saved }; se han perdido { $lost_rows } filas de { $sessions }
               *[no] guardada como { $saved }; se han perdido { $lost_rows } filas
            }
    }
recovery-not-undone = no se deshace { $action } de { $session } en la ejecución { $run }: { $why }
recovery-undone-before = ya se deshizo antes de que la sesión volviera a eliminarse
recovery-restore-in-between = `restore --run { $run }` recupera lo que se eliminó entremedias
recovery-room-for-saved-copy = libera espacio, o indica con --backup-dir una carpeta de otro disco
recovery-room-for-repaired = libera espacio; con --events prune y un --backup-dir en otro disco hace falta menos
recovery-too-little-room = hacen falta { $needed } libres en { $folder }, que tiene { $free }
