pick-chores-events =
    Una copia de cada cambio de cada mensaje. Nunca se lee al reanudar, y no se elimina ninguna conversación.
pick-chores-cold-transcripts = Comprime las transcripciones que llevan mucho sin actividad. Su agente las lee igual.
pick-chores-logs = Elimina o comprime los registros que superan los límites.
pick-chores-output = Salidas de herramientas y otros restos que superan los límites, y versiones ya sustituidas.
pick-chores-unused-snapshots =
    Almacenes que no usa ninguna sesión, los de más de una semana si las instantáneas están desactivadas, y lo que git
    dejó a medias.
pick-chores-disable-snapshots =
    Detiene su crecimiento. Deshacer retirará los mensajes, pero ya no los cambios en los archivos.
pick-chores-caches =
    Descargas, que se repiten si hacen falta; clones abandonados, volcados de error, salidas viejas y copias de la
    configuración.
pick-chores-media = Grabaciones del navegador e imágenes temporales de más de 7 días.
pick-chores-purge-snapshots =
    Elimina para siempre los almacenes de Deshacer. En los turnos anteriores, Deshacer dejará los archivos como están.
pick-chores-old-copies =
    Las sesiones tal como las guardó una versión anterior, si el almacenamiento nuevo tiene todo su contenido.
pick-chores-patches =
    Parches y copias de archivos que superan --max-diff-size, o 10 kB si no se indica. El modelo nunca los ve.
pick-chores-old-archives =
    Volúmenes del archivo histórico que superan --archive-max-age o --archive-max-size. Su contenido se pierde para
    siempre.

pick-chores-none = No hay nada más que limpiar.
pick-chores-column-what = QUÉ
pick-chores-column-frees = LIBERA
pick-chores-column-note = NOTA
pick-chores-and-more = y { $count } más
pick-chores-has-to-wait = Tiene que esperar: { $reason }. { $description }
