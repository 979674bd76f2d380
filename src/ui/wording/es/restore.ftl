restore-would-restore =
    { $count ->
        [one] Se restauraría { $items }. No se ha cambiado nada.
       *[other] Se restaurarían { $items }. No se ha cambiado nada.
    }
restore-restored =
    { $count ->
        [one] Se ha restaurado { $items }.
       *[other] Se han restaurado { $items }.
    }
restore-sessions =
    { $sessions ->
        [one] { $sessions } sesión
       *[other] { $sessions } sesiones
    }
restore-media =
    { $media ->
        [one] { $media } archivo multimedia
       *[other] { $media } archivos multimedia
    }
restore-would-replace = Se sustituiría { $database } por la copia de seguridad. No se ha cambiado nada.
restore-backup-restored = Se ha restaurado { $database }.
restore-replaced-is-in = Lo que se ha sustituido está en { $saved }.
restore-saved-may-expire =
    Un límite del archivo histórico, como el de un presupuesto, puede eliminar ese archivo al cabo de un día. Muévelo
    para conservarlo.
