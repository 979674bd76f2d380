agents-has-started = { $agent } se ha iniciado
agents-would-nearly-fill-disk = escribir hasta { $size } casi llenaría el disco
agents-not-aknown-log = no es un registro que esta versión conozca
agents-all-leftovers-stay = se conserva cada { $kind }
agents-superseded-release = versión que no es la actual ni está en ejecución
agents-browser-recording = grabación del navegador
agents-temporary-image = imagen temporal

## These follow the path of a folder.

agents-format-not-published = no tiene un formato publicado
agents-holds-plans-and-transcripts = contiene planes y transcripciones
agents-is-default-working-folder = es la carpeta de trabajo cuando no se ha elegido un espacio de trabajo
agents-holds-resume-state = contiene lo necesario para reanudar
agents-editor-cache = caché del editor
agents-desktop-app-cache = caché de la aplicación de escritorio
agents-desktop-app-crash-dump = volcado de error de la aplicación de escritorio

## This follows the path of a folder.

agents-may-hold-user-data = puede contener chats, borradores, credenciales o ajustes
agents-changed-since-survey = ha cambiado desde la inspección
agents-still-being-written = todavía se está escribiendo
agents-changed-while-archiving = cambió mientras se archivaba
agents-unknown-origin = procede de { $folder }, que aquí no es una carpeta de { $agent }
    .hint = si es la carpeta temporal del agente, indícala con --tmp-dir
