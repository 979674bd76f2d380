pick-details-protected = ◆ Protegida:
pick-details-archived = Archivada en la ejecución { $run }; { $tokens } tokens, { $cost }.
pick-details-delete-frees =
    { $subagents ->
        [0] Eliminarla libera { $size }; no hay nada que recortar.
        [one] Eliminarla con { $subagents } subagente libera { $size }; no hay nada que recortar.
       *[other] Eliminarla con { $subagents } subagentes libera { $size }; no hay nada que recortar.
    }
pick-details-delete-or-trim-frees =
    { $subagents ->
        [0] Eliminarla libera { $size }; recortarla, { $trimmed }.
        [one] Eliminarla con { $subagents } subagente libera { $size }; recortarla, { $trimmed }.
       *[other] Eliminarla con { $subagents } subagentes libera { $size }; recortarla, { $trimmed }.
    }
pick-details-messages =
    { $count ->
        [one] { $count } mensaje
       *[other] { $count } mensajes
    }
pick-details-keys-in-archive = La barra espaciadora marca todas sus sesiones.
pick-details-keys = d y t marcan todas sus sesiones, salvo las protegidas.
pick-details-has-to-wait = Tiene que esperar: { $reason }.
pick-details-not-archived = Eliminada en la ejecución { $run }; no se archivó.
