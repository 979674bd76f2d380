doctor-repaired = Se ha reparado { $database }. El archivo original se ha guardado como
doctor-more-sessions = y { $more } más, que --json muestra
doctor-remedy = Para arreglarlo: { $command }
doctor-damage =
    { $count ->
        [one] { $count } problema, { $damage } con daños.
       *[other] { $count } problemas, { $damage } con daños.
    }
doctor-incomplete =
    { $count ->
        [one] { $count } problema; no se ha podido comprobar todo.
       *[other] { $count } problemas; no se ha podido comprobar todo.
    }
doctor-no-damage =
    { $count ->
        [one] { $count } problema, sin daños.
       *[other] { $count } problemas, sin daños.
    }
doctor-not-all-checked = No se ha podido comprobar todo.
doctor-nothing-wrong = No se ha encontrado ningún problema.
doctor-nothing-wrong-now = Se ha vuelto a comprobar, y no se ha encontrado ningún problema.
doctor-uncounted = Puede haberse perdido más de lo que se puede contar, en estas tablas: { $tables }.
doctor-recent-changes-missing = Pueden faltar los últimos cambios de cualquier sesión.
doctor-nothing-lost = Ninguna conversación ha perdido nada.
doctor-no-session = De ninguna sesión identificable
doctor-lost = Perdido
doctor-replaced = Perdido y sustituido por un marcador
doctor-recovered = Recuperado del registro de eventos
doctor-earlier = Recuperado de una página anterior, quizá sin el último cambio
doctor-doubtful = Conservado, aunque quizá ya se había eliminado o cambiado
doctor-session-row = su título y sus ajustes
doctor-messages =
    { $count ->
        [one] { $count } mensaje
       *[other] { $count } mensajes
    }
doctor-parts =
    { $count ->
        [one] { $count } parte de un mensaje
       *[other] { $count } partes de mensajes
    }
doctor-values =
    { $count ->
        [one] { $count } valor de { $table }
       *[other] { $count } valores de { $table }
    }

doctor-no-dry-run = --repair no tiene simulación: `doctor` por sí solo no cambia nada
