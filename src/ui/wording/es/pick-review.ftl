pick-review-in-short-steps =
    { $count ->
        [one]
            { $waiting ->
                [0] { $agents } está en ejecución, así que el trabajo se hace en pasos cortos.
                [one] { $agents } está en ejecución, así que el trabajo se hace en pasos cortos y { $waiting } elemento
                    tiene que esperar.
               *[other] { $agents } está en ejecución, así que el trabajo se hace en pasos cortos y { $waiting }
                    elementos tienen que esperar.
            }
       *[other]
            { $waiting ->
                [0] { $agents } están en ejecución, así que el trabajo se hace en pasos cortos.
                [one] { $agents } están en ejecución, así que el trabajo se hace en pasos cortos y { $waiting } elemento
                    tiene que esperar.
               *[other] { $agents } están en ejecución, así que el trabajo se hace en pasos cortos y { $waiting }
                    elementos tienen que esperar.
            }
    }
pick-review-trim-sessions =
    { $count ->
        [one] Recortar de { $count } sesión el historial que ya no se lee al reanudar
       *[other] Recortar de { $count } sesiones el historial que ya no se lee al reanudar
    }
pick-review-delete-sessions =
    { $count ->
        [one]
            { $subagents ->
                [0] Eliminar { $count } sesión
                [one] Eliminar { $count } sesión, con { $subagents } subagente
               *[other] Eliminar { $count } sesión, con { $subagents } subagentes
            }
       *[other]
            { $subagents ->
                [0] Eliminar { $count } sesiones
                [one] Eliminar { $count } sesiones, con { $subagents } subagente
               *[other] Eliminar { $count } sesiones, con { $subagents } subagentes
            }
    }
pick-review-has-to-wait =
    { $count ->
        [one] En espera: { $count } elemento
       *[other] En espera: { $count } elementos
    }
pick-review-title = ¿Limpiar y liberar unos { $size }?
pick-review-all-waits = Todo tiene que esperar
pick-review-other-conversation-data = Otros datos de conversaciones
pick-review-other-data = Otros datos, que no se archivan
pick-review-archives-expire =
    { $expiring ->
        [one] Las conversaciones de { $expiring } volumen del archivo histórico se borran para siempre y no se podrán
            restaurar.
       *[other] Las conversaciones de { $expiring } volúmenes del archivo histórico se borran para siempre y no se
            podrán restaurar.
    }
pick-review-no-archive = Con --no-archive, lo que se elimina no se puede recuperar.
pick-review-archived-first =
    Las conversaciones se archivan antes. Para recuperar una, usa la pestaña Archivadas u `opencode-janitor restore
    SESIÓN`.
pick-review-no-conversation = No se elimina ninguna conversación.
pick-review-snapshots-off = Sin instantáneas, Deshacer retira los mensajes, pero ya no los cambios en los archivos.
pick-review-shared-sessions =
    { $count ->
        [one] { $count } sesión compartida seguirá siendo pública y perderá la clave para dejar de compartirla.
       *[other] { $count } sesiones compartidas seguirán siendo públicas y perderán la clave para dejar de compartirlas.
    }
pick-review-although-protected = ◆ aunque está protegida: { $why }
pick-review-why = Motivo: { $reason }.
pick-review-restore-title =
    { $count ->
        [one] ¿Restaurar { $count } sesión?
       *[other] ¿Restaurar { $count } sesiones?
    }
pick-review-restore-effect = Se repone todo lo que guarda el archivo histórico, y ninguna regla lo toca durante 30 días.
pick-review-restore = Restaurar

## One action. The target is a session, a database or a file.

pick-review-action-remove-files = Eliminar archivos de { $target }
pick-review-action-compress = Comprimir { $target }
pick-review-action-rotate = Rotar { $target }
pick-review-action-turn-snapshots-off = Desactivar las instantáneas en { $target }
pick-review-action-turn-snapshots-on = Activar las instantáneas en { $target }
pick-review-action-block-redundant-events = Bloquear los eventos redundantes en { $target }
pick-review-action-store-all-events-again = Volver a guardar todos los eventos en { $target }
pick-review-action-clean = Limpiar { $target }
pick-review-action-back-up = Hacer una copia de seguridad de { $target }
pick-review-action-prune-the-event-log = Podar el registro de eventos de { $target }
pick-review-action-make-undo-harmless = Neutralizar Deshacer en { $target }
pick-review-action-give-undo-back = Recuperar Deshacer en { $target }
pick-review-action-shrink = Reducir { $target }
pick-review-action-delete = Eliminar { $target }
pick-review-action-trim = Recortar { $target }
pick-review-action-old-copy = La copia antigua de { $target }
pick-review-action-large-patches = Los parches grandes de { $target }
pick-review-action-large-attachments = Los adjuntos grandes de { $target }
pick-review-action-relocate = Trasladar { $target }
pick-review-action-events = Los eventos de { $target }
pick-review-action-undo-lists = Las listas de Deshacer de { $target }
pick-review-action-remove = Eliminar { $target }
