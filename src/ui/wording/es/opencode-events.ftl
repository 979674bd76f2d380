opencode-events-held-back =
    { $count ->
        [one] se conservan los eventos de { $count } sesión en { $database }, porque faltan filas o están dañadas y los
            eventos pueden ser la única copia: { $ids }
       *[other] se conservan los eventos de { $count } sesiones en { $database }, porque faltan filas o están dañadas y
            los eventos pueden ser la única copia: { $ids }
    }
    .hint = `doctor` dice qué falla; `doctor --repair` lo repara, y la siguiente pasada los poda
opencode-events-harmed-since-survey = se han perdido o dañado filas de { $sessions } desde la inspección
opencode-events-log-has-changed-shape = su registro de eventos ha cambiado de forma
opencode-events-sync-is-in-use = se usan espacios de trabajo o sincronización
opencode-events-and-more = { $ids } y { $more } más
