pick-list-no-project = (sin proyecto)

pick-list-sessions =
    { $count ->
        [one] { $count } sesión
       *[other] { $count } sesiones
    }
pick-list-waits = (espera)
pick-list-no-match = Ninguna sesión contiene todas estas palabras.
pick-list-nothing-archived = No se ha archivado nada.
pick-list-no-sessions = No se han encontrado sesiones.
pick-list-in-project = en { $project }

## A heading has at most 7 characters, and a cell 8.

pick-list-column-was = QUITADO
pick-list-column-trim = RECORTE
pick-list-column-title = TÍTULO
pick-list-column-size = TAMAÑO
pick-list-column-active = ACTIVA
pick-list-lost = perdido
pick-list-deleted = todo
pick-list-trimmed = recorte
pick-list-reduced = parte
pick-list-years = { $count } años
pick-list-months = { $count } mes.
pick-list-days = { $count } d
pick-list-hours = { $count } h
pick-list-now = ahora
