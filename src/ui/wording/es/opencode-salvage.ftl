opencode-salvage-no-known-tables = no contiene nada que se pueda leer como tablas de OpenCode
    .hint =
        `restore --backup` pone una copia de seguridad en su lugar; OpenCode empieza de cero si la apartas junto con su
        -wal
opencode-salvage-events-may-be-lost =
    puede que se haya perdido parte del registro de eventos; solo lo lee la sincronización de espacios de trabajo
opencode-salvage-rows-differed-from-events =
    { $rows ->
        [one] el registro de eventos tenía otro texto para { $rows } fila; solo se ha sustituido el texto claramente
            dañado, y el archivo guardado tiene ambos
       *[other] el registro de eventos tenía otro texto para { $rows } filas; solo se ha sustituido el texto claramente
            dañado, y el archivo guardado tiene ambos
    }
opencode-salvage-definitions-were-borrowed =
    las definiciones de estas tablas se perdieron, y se usan las de la versión conocida más próxima: { $tables }
opencode-salvage-definition-is-damaged =
    la definición de la tabla { $table } está dañada, así que sus filas solo están en el archivo guardado
opencode-salvage-rows-are-unconfirmed =
    { $rows ->
        [one] { $rows } fila procede de páginas que ningún índice respalda, y puede que ya se hubiera eliminado
       *[other] { $rows } filas proceden de páginas que ningún índice respalda, y puede que ya se hubieran eliminado
    }
opencode-salvage-rows-fit-several-tables =
    { $rows ->
        [one] { $rows } fila se puede leer, pero encaja en varias tablas y se omite
       *[other] { $rows } filas se pueden leer, pero encajan en varias tablas y se omiten
    }
opencode-salvage-migrations-are-damaged =
    la lista de migraciones de OpenCode está dañada, así que quizá no arranque; `export` aún lee las sesiones
opencode-salvage-trigger-or-view-is-damaged = el trigger o la vista { $name } tiene daños, y se omite
opencode-salvage-legacy-files-are-unreadable =
    { $files ->
        [one] no se puede leer { $files } archivo de su JSON antiguo
       *[other] no se pueden leer { $files } archivos de su JSON antiguo
    }
opencode-salvage-wal-was-mended =
    { $frames ->
        [one] se ha podido corregir { $frames } bloque dañado del WAL gracias a las sumas de comprobación
       *[other] se han podido corregir { $frames } bloques dañados del WAL gracias a las sumas de comprobación
    }
opencode-salvage-wal-has-lost-frames =
    { $frames ->
        [one] no se puede leer o verificar { $frames } bloque del WAL, así que los cambios recientes pueden faltar o ser
            incorrectos, y lo eliminado hace poco puede haber vuelto
       *[other] no se pueden leer o verificar { $frames } bloques del WAL, así que los cambios recientes pueden faltar o
            ser incorrectos, y lo eliminado hace poco puede haber vuelto
    }
opencode-salvage-wal-does-not-fit =
    el WAL está truncado o es de otro momento que el archivo, así que se conservan las filas de ambos; faltan los
    cambios que no están en ninguno, y ha vuelto lo que se eliminó solo en uno de ellos
