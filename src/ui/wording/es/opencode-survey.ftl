opencode-survey-named-database-is-missing = --db { $path } no existe
opencode-survey-database-is-empty = la base de datos { $path } está vacía (cero bytes), y se deja como está
opencode-survey-database-is-locked = otro proceso tiene bloqueada la base de datos { $path }, y no se ha podido leer
opencode-survey-source-is-no-database = no es una base de datos
opencode-survey-undo-is-left-alone = Deshacer se deja como está en los turnos de { $database }: { $cause }
opencode-survey-nothing-counts-as-unused = ningún almacén de instantáneas ni diff se considera en desuso: { $cause }
opencode-survey-legacy-json-is-only-copy =
    { $sessions ->
        [one] se conserva el JSON antiguo de { $sessions } sesión: no está en ninguna base de datos, así que es la única
            copia
       *[other] se conserva el JSON antiguo de { $sessions } sesiones: no está en ninguna base de datos, así que es la
            única copia
    }
opencode-survey-only-changes = este inicio solo examina lo que ha cambiado
opencode-survey-abandoned-pack = pack de git abandonado
opencode-survey-stale-lock = bloqueo de git que impide las instantáneas,
opencode-survey-rest-of-removed-store = resto de un almacén eliminado

## The age of the file follows this in a report.

opencode-survey-orphan-diff = diff de una sesión que ya no existe,
