relocate-nothing-there = no hay ninguna sesión ni proyecto en { $folder }
    .hint = `doctor` indica las carpetas que se han movido, y `sessions --json`, todas
relocate-nothing-done = no se ha trasladado nada
relocate-question =
    { $sessions ->
        [one]
            { $projects ->
                [one] ¿Trasladar { $sessions } sesión y { $projects } proyecto?
               *[other] ¿Trasladar { $sessions } sesión y { $projects } proyectos?
            }
       *[other]
            { $projects ->
                [one] ¿Trasladar { $sessions } sesiones y { $projects } proyecto?
               *[other] ¿Trasladar { $sessions } sesiones y { $projects } proyectos?
            }
    }
relocate-would-move =
    { $sessions ->
        [one]
            { $projects ->
                [one] Se trasladarían { $sessions } sesión y { $projects } proyecto; no se ha cambiado nada.
               *[other] Se trasladarían { $sessions } sesión y { $projects } proyectos; no se ha cambiado nada.
            }
       *[other]
            { $projects ->
                [one] Se trasladarían { $sessions } sesiones y { $projects } proyecto; no se ha cambiado nada.
               *[other] Se trasladarían { $sessions } sesiones y { $projects } proyectos; no se ha cambiado nada.
            }
    }
relocate-moved =
    { $sessions ->
        [one]
            { $projects ->
                [one] Se han trasladado { $sessions } sesión y { $projects } proyecto.
               *[other] Se han trasladado { $sessions } sesión y { $projects } proyectos.
            }
       *[other]
            { $projects ->
                [one] Se han trasladado { $sessions } sesiones y { $projects } proyecto.
               *[other] Se han trasladado { $sessions } sesiones y { $projects } proyectos.
            }
    }
relocate-way-back = Para deshacerlo: opencode-janitor restore --run { $run }{ $locations }
relocate-same-folder = la carpeta antigua y la nueva son la misma
relocate-nothing-moved = No se ha trasladado nada.
relocate-from-to = De { $old } a { $new }:
relocate-not-moved = No se traslada: { $reason }
relocate-agent-is-left-out = las sesiones de { $agent } se quedan como están, porque `relocate` no puede trasladarlas
relocate-cannot-read-back = no se puede confirmar el traslado: { $cause }
    .hint = repite el mismo comando, que traslada lo que falte
relocate-still-in-old-folder = sigue en la base de datos como estaba
    .hint = repite el mismo comando, que traslada lo que falte
relocate-restored-have-followed =
    { $sessions ->
        [one] { $sessions } sesión restaurada ha seguido a su carpeta de { $old } a { $new }
       *[other] { $sessions } sesiones restauradas han seguido a su carpeta de { $old } a { $new }
    }
    .hint = `restore --run { $run }` lo deshace
relocate-restored-have-not-followed = lo restaurado sigue figurando en { $old }, que se ha trasladado: { $cause }
    .hint = `relocate { $old } { $new }` muestra todo lo que hay en esa carpeta y pregunta antes de trasladarlo
relocate-not-listed =
    { $agent } no mostrará { $sessions ->
        [one] { $sessions } sesión trasladada
       *[other] { $sessions } sesiones trasladadas
    }, porque la carpeta tiene ahora otro id de proyecto
    .hint = `relocate { $folder } { $folder }{ $flag }` les da ese id
relocate-left =
    { $agent }: { $left ->
        [one] no se ha trasladado { $left }
       *[other] no se han trasladado { $left }
    } de { $total }.
relocate-none-left = { $agent }: se ha trasladado todo.
