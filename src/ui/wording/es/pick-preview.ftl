pick-preview-reading = Leyendo…
pick-preview-last-summary = Último resumen
pick-preview-empty = En esta sesión no se dijo nada.
pick-preview-you = Tú
pick-preview-omitted =
    { $count ->
        [one] … { $count } mensaje más; `show` lo muestra
       *[other] … { $count } mensajes más; `show` los muestra
    }
