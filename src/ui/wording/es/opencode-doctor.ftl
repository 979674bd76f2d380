opencode-doctor-file-is-empty = el archivo está vacío
    .hint = `restore --backup` pone una copia de seguridad en su lugar; si no, OpenCode empieza de cero en él
opencode-doctor-damaged =
    { $sessions ->
        [0]
            { $may_touch_more ->
                [yes]
                    { $sessions ->
                        [0] La base de datos { $database } está dañada, y eso no afecta a ninguna sesión que se pueda
                            identificar.
                        [one] La base de datos { $database } está dañada, y eso no afecta a ninguna sesión que se pueda
                            identificar.
                       *[other] La base de datos { $database } está dañada, y eso no afecta a ninguna sesión que se
                            puedan identificar.
                    }
               *[no] La base de datos { $database } está dañada, y eso no afecta a ninguna sesión.
            }
        [one]
            { $may_touch_more ->
                [yes]
                    { $sessions ->
                        [0] La base de datos { $database } está dañada, y eso afecta a { $sessions } sesión que se pueda
                            identificar.
                        [one] La base de datos { $database } está dañada, y eso afecta a { $sessions } sesión que se
                            pueda identificar.
                       *[other] La base de datos { $database } está dañada, y eso afecta a { $sessions } sesión que se
                            puedan identificar.
                    }
               *[no] La base de datos { $database } está dañada, y eso afecta a { $sessions } sesión.
            }
       *[other]
            { $may_touch_more ->
                [yes]
                    { $sessions ->
                        [0] La base de datos { $database } está dañada, y eso afecta a { $sessions } sesiones que se
                            pueda identificar.
                        [one] La base de datos { $database } está dañada, y eso afecta a { $sessions } sesiones que se
                            pueda identificar.
                       *[other] La base de datos { $database } está dañada, y eso afecta a { $sessions } sesiones que se
                            puedan identificar.
                    }
               *[no] La base de datos { $database } está dañada, y eso afecta a { $sessions } sesiones.
            }
    }
opencode-doctor-damaged-to-unknown-extent =
    La base de datos { $database } está dañada, y no se puede saber a qué afecta: { $cause }.
opencode-doctor-read-past-corruption = la base de datos { $database } está dañada; esto es lo que se puede leer
opencode-doctor-unparsable-values =
    { $values ->
        [one] OpenCode no puede interpretar { $values } valor de { $database }.
       *[other] OpenCode no puede interpretar { $values } valores de { $database }.
    }
opencode-doctor-overwritten-rows =
    { $sessions ->
        [one] En { $sessions } sesión de { $database }, se ha sobrescrito una fila o su copia en el registro de eventos.
       *[other] En { $sessions } sesiones de { $database }, se ha sobrescrito una fila o su copia en el registro de
            eventos.
    }
opencode-doctor-sessions-only-in-event-log =
    { $sessions ->
        [one] { $sessions } sesión solo existe ya en el registro de eventos de { $database }.
       *[other] { $sessions } sesiones solo existen ya en el registro de eventos de { $database }.
    }
opencode-doctor-messages-only-in-event-log =
    { $sessions ->
        [one] Algunos mensajes o partes de { $sessions } sesión solo existen ya en el registro de eventos de
            { $database }.
       *[other] Algunos mensajes o partes de { $sessions } sesiones solo existen ya en el registro de eventos de
            { $database }.
    }
opencode-doctor-sessions-only-in-old-tables =
    { $sessions ->
        [one] { $sessions } sesión solo está en las tablas de 1.x de { $database }, que OpenCode 2 no muestra. Ocurre
            con lo que 1.x escribió tras la actualización y con lo que se eliminó en OpenCode 2.
       *[other] { $sessions } sesiones solo están en las tablas de 1.x de { $database }, que OpenCode 2 no muestra.
            Ocurre con lo que 1.x escribió tras la actualización y con lo que se eliminó en OpenCode 2.
    }
opencode-doctor-sessions-only-in-legacy-json =
    { $sessions ->
        [one] { $sessions } sesión solo está en el JSON antiguo, que OpenCode ya no lee.
       *[other] { $sessions } sesiones solo están en el JSON antiguo, que OpenCode ya no lee.
    }
opencode-doctor-giant-rows =
    { $sessions ->
        [one]
            { $kind ->
                [attachments] En { $sessions } sesión de { $database }, una fila con más de { $over } de adjuntos puede
                    necesitar más memoria de la que tiene OpenCode.
                [patches] En { $sessions } sesión de { $database }, una fila con más de { $over } de parches guardados
                    puede necesitar más memoria de la que tiene OpenCode.
               *[text] En { $sessions } sesión de { $database }, una fila con más de { $over } de texto puede necesitar
                    más memoria de la que tiene OpenCode.
            }
       *[other]
            { $kind ->
                [attachments] En { $sessions } sesiones de { $database }, una fila con más de { $over } de adjuntos
                    puede necesitar más memoria de la que tiene OpenCode.
                [patches] En { $sessions } sesiones de { $database }, una fila con más de { $over } de parches guardados
                    puede necesitar más memoria de la que tiene OpenCode.
               *[text] En { $sessions } sesiones de { $database }, una fila con más de { $over } de texto puede
                    necesitar más memoria de la que tiene OpenCode.
            }
    }
opencode-doctor-giant-row-waits-for-import =
    Se podrá quitar cuando OpenCode 2 haya tenido memoria suficiente para terminar su importación.
opencode-doctor-giant-text-stays-readable = Una sesión eliminada se puede seguir leyendo en el archivo histórico.
opencode-doctor-folder-has-moved =
    { $sessions ->
        [one] La carpeta de { $sessions } sesión es { $old }, pero el proyecto está en { $new }.
       *[other] La carpeta de { $sessions } sesiones es { $old }, pero el proyecto está en { $new }.
    }
opencode-doctor-unused-worktree = Ninguna sesión usa el worktree { $worktree }. Puede contener trabajo tuyo.
opencode-doctor-wrong-owner =
    { $files ->
        [one] Puede que { $agent } no pueda escribir { $files } archivo de { $folder }, que no pertenece al usuario
            { $user }. Por ejemplo, { $example } es del usuario { $example_owner }.
       *[other] Puede que { $agent } no pueda escribir { $files } archivos de { $folder }, que no pertenecen al usuario
            { $user }. Por ejemplo, { $example } es del usuario { $example_owner }.
    }
opencode-doctor-redo-restores-no-files-after-move = tras el traslado, Rehacer no restaura ningún archivo en { $session }
    .hint = para recuperar los archivos de sus turnos deshechos, usa antes Rehacer en la carpeta antigua
opencode-doctor-undo-leaves-files-after-move =
    Deshacer dejará tus archivos como están en los turnos anteriores al traslado
opencode-doctor-project-in-list-of-sessions = (el proyecto)
opencode-doctor-check-by-variable = para comprobarla, indícala en { $name } y omite --home
opencode-doctor-check-by-flag = para comprobarla o repararla, añade --db { $path }
opencode-doctor-lookalike-is-damaged = la base de datos { $database } está dañada, y nada indica que la use un agente
opencode-doctor-no-command = Ningún comando lo arregla.
opencode-doctor-migration-is-not-listed =
    En el diario de migraciones de { $database } falta { $migration }, que ya se ejecutó. OpenCode la repite en cada
    arranque, y falla.
opencode-doctor-import-stands-at-session =
    La importación a OpenCode 2 de las sesiones de 1.x de { $database } lleva { $days ->
        [one] { $days } día
       *[other] { $days } días
    } parada, y ninguna pasada limpia la
    base de datos hasta que termine. Primero deja OpenCode 2 en marcha un rato. Si la importación no pasa de la sesión
    de abajo, detén OpenCode y usa el comando, que hace que se la salte. Tras la importación, `restore` la incorpora.
opencode-doctor-import-stands-still =
    La importación a OpenCode 2 de las sesiones de 1.x de { $database } lleva { $days ->
        [one] { $days } día
       *[other] { $days } días
    } parada, y ninguna pasada limpia la
    base de datos hasta que termine. Deja OpenCode 2 en marcha un rato. Si la importación falla, su registro dice por qué.
opencode-doctor-project-has-changed =
    { $agent } no muestra { $sessions ->
        [one] { $sessions } sesión
       *[other] { $sessions } sesiones
    } de { $folder }, porque esa carpeta tiene ahora otro id de proyecto. Si ahora contiene otro
    repositorio, y el anterior va a volver, no hay nada que arreglar.
opencode-doctor-other-machine =
    Esta carpeta personal parece venir de otra máquina: tiene { $sessions ->
        [one] { $sessions } sesión
       *[other] { $sessions } sesiones
    } en { $old }, que aquí no existe. El comando sirve para
    los proyectos que ocupan el mismo lugar bajo { $new }. Para los demás, indica a `relocate` su carpeta antigua y la
    nueva.
opencode-doctor-other-system =
    Esta carpeta personal parece venir de otra máquina: tiene { $sessions ->
        [one] { $sessions } sesión
       *[other] { $sessions } sesiones
    } con rutas de otro sistema, como { $example }. Indica a
    `relocate` la carpeta antigua y la nueva de cada proyecto.
opencode-doctor-stale-lock =
    Un git interrumpido ha dejado { $lock }, así que { $agent } ya no toma instantáneas de ese proyecto, y Deshacer en
    los turnos posteriores no restaura ningún archivo.
opencode-doctor-parent-of-other-user =
    Puede que { $agent } no arranque: el usuario { $user } no puede alcanzar ni crear { $folder }, porque { $parent }
    pertenece a otro usuario.
