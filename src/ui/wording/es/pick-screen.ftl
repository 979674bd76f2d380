pick-screen-too-small = La terminal es demasiado pequeña: hace falta { $size }.
pick-screen-running = { $agents } en uso
pick-screen-notices =
    { $count ->
        [one] { $count } aviso
       *[other] { $count } avisos
    }
pick-screen-more-lines =
    { $count ->
        [one] { $count } línea más
       *[other] { $count } líneas más
    }
pick-screen-reading = Leyendo la carpeta personal…
pick-screen-preview = Vista previa
pick-screen-tab-sessions = Sesiones
pick-screen-tab-other = Otros datos
pick-screen-tab-archive = Archivadas

pick-screen-protected = Ninguna regla la tocará; P quita la protección.
pick-screen-unprotected = Las reglas vuelven a aplicarse a esta sesión.
pick-screen-saving = guardando
pick-screen-nothing-marked = No hay nada marcado ni seleccionado.
pick-screen-checking = cotejando la lista con la carpeta personal

pick-screen-work-stopped = el trabajo se ha detenido
pick-screen-crashed = `pick` se ha cerrado inesperadamente

pick-screen-no-terminal = no se puede tomar el control de la terminal
pick-screen-cannot-draw = no se puede dibujar en la terminal
