pick-command-no-terminal = aquí no hay ninguna
    .hint = añade -it a `docker run`; o consulta la lista con `sessions` y elimina con `delete SESIÓN`
pick-command-no-dry-run =
    `pick` no tiene simulación, y no escribe nada hasta que confirmas; quita --dry-run o JANITOR_DRY_RUN
pick-command-needs-terminal = `pick` necesita una terminal
pick-command-stopped = Se ha detenido a medias. No se ha perdido nada: `history` muestra hasta dónde llegó.
pick-command-nothing-changed = No se ha cambiado nada.
pick-command-bring-back = Para recuperarlo: opencode-janitor restore --run { $run }
pick-command-restored =
    { $restored ->
        [one] Se ha restaurado { $restored } sesión.
       *[other] Se han restaurado { $restored } sesiones.
    }
