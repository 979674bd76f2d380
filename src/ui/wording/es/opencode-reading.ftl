opencode-reading-source-is-unreadable = puede faltar una parte: { $cause }
opencode-reading-archived-run-is-unreadable =
    falta lo que eliminó la ejecución { $run }, y los índices solo cuentan lo que queda: { $cause }
opencode-reading-rows-are-unreadable =
    { $rows ->
        [one] no se puede leer el JSON de { $rows } fila
       *[other] no se puede leer el JSON de { $rows } filas
    }
opencode-reading-messages-removed-during-read = algunos de sus mensajes se eliminaron mientras se leía
    .hint = inténtalo de nuevo
opencode-reading-only-messages-are-archived =
    el archivo histórico tiene algunos de sus mensajes, pero la sesión ya no existe
    .hint = --format markdown escribe lo que hay
opencode-reading-old-messages-are-left-out =
    { $messages ->
        [one] se omite { $messages } mensaje recortado antes de la actualización, en un formato que 2.x no puede
            importar; `restore` hace la conversión
       *[other] se omiten { $messages } mensajes recortados antes de la actualización, en un formato que 2.x no puede
            importar; `restore` hace la conversión
    }
opencode-reading-export-is-cut-off =
    { $complete_messages ->
        [one] la exportación se corta tras { $complete_messages } mensaje completo; escríbela con `> ARCHIVO`, porque
            una tubería puede perder el final
       *[other] la exportación se corta tras { $complete_messages } mensajes completos; escríbela con `> ARCHIVO`,
            porque una tubería puede perder el final
    }
opencode-reading-export-is-cut-off-at-start = se corta antes de su primer mensaje
opencode-reading-json-follows-export = hay más JSON tras el final de la exportación, y no se lee
opencode-reading-export-has-unknown-message =
    no es una exportación de OpenCode: el mensaje { $index } no tiene ni `info` ni `type`
    .hint = `opencode export` escribe una en 1.x, y `opencode session export` en 2.x
opencode-reading-export-has-no-session = no es una exportación de OpenCode: no tiene sesión ni mensajes
    .hint = `opencode export` escribe una en 1.x, y `opencode session export` en 2.x
