history-column-run = EJECUCIÓN
history-column-command = COMANDO
history-column-outcome = RESULTADO
history-column-freed = LIBERADO
history-footer = `history EJECUCIÓN` muestra una de ellas y, con -v, cada archivo y sesión.
history-heading = Ejecución { $run }: `{ $command }` el { $time } UTC, { $outcome }
history-dropped =
    { $dropped ->
        [one] El diario ya no tiene su primera acción ({ $dropped }).
       *[other] El diario ya no tiene sus primeras { $dropped } acciones.
    }
history-done = hecha
history-partly-done = incompleta
history-failed = fallida
history-interrupted = interrumpida
history-running = en curso

history-no-such-run = el diario no tiene ninguna ejecución «{ $wanted }»
history-lists-them = `history` las muestra

history-empty = Ninguna pasada ha cambiado nada todavía.
