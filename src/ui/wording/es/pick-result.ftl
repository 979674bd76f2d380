pick-result-nothing-changed = No se ha cambiado nada
pick-result-done = Hecho
pick-result-partly-done = No se ha hecho todo
pick-result-free-inside = Quedan libres unos { $space } más dentro de la base de datos, que los reutilizará.
pick-result-bring-back = Para recuperarlo, usa la pestaña Archivadas o:
pick-result-not-restored = Sin restaurar
pick-result-restored-sessions =
    { $count ->
        [one] Se ha restaurado { $count } sesión
       *[other] Se han restaurado { $count } sesiones
    }
pick-result-restored = Restauradas
pick-result-failed =
    { $count ->
        [one] Con error: { $count } elemento
       *[other] Con error: { $count } elementos
    }
pick-result-left-alone =
    { $count ->
        [one] Sin tocar: { $count } elemento
       *[other] Sin tocar: { $count } elementos
    }
