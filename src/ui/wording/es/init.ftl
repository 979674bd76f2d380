# `init`: su propuesta, su pregunta, los comentarios del archivo de política y el paso siguiente.

init-present-size = Los datos del agente y el archivo histórico ocupan { $size } en { $home }.
init-empty-home = Todavía no hay nada que limpiar en { $home }.
init-budget-given =
    Con un presupuesto de { $budget }, cada pasada quita lo siguiente, aunque no se supere. Las sesiones enteras solo se
    quitan si hace falta:
init-budget-proposed =
    Un presupuesto de { $budget } deja margen para crecer. Cada pasada quita lo siguiente, aunque no se supere. Las
    sesiones enteras solo se quitan si hace falta:

init-heading-frees = LIBERA YA
init-heading-what = QUÉ
init-heading-cost = EFECTO
init-heading-now = AHORA
init-heading-after = TRAS UNA PASADA
init-heading-limit = LÍMITE
init-heading-part = PARTE
init-heading-key = CLAVE
init-heading-new = NUEVO

init-free-pages = Huecos de la base de datos
init-free-pages-cost = ninguno
init-events = Eventos redundantes
init-events-cost = ya no servirán para reparar
init-caches = Cachés
init-caches-cost = se vuelven a descargar
init-logs = Registros y salidas antiguos
init-logs-cost = no se pueden restaurar
init-snapshots = Instantáneas
init-snapshots-cost =
    { $stay_on ->
        [yes] sin Deshacer en proyectos inactivos
       *[no] Deshacer ya no revierte archivos
    }
init-old-copies = Copias de antes de actualizar
init-old-copies-cost = impide volver a OpenCode 1.x
init-metadata = Copias de archivos y diffs
init-metadata-cost = OpenCode deja de mostrarlos
init-history = Historial ya compactado
init-history-cost = OpenCode deja de mostrarlo
init-other-content = Adjuntos y multimedia
init-other-content-cost = según tus propias reglas
init-sessions = Las sesiones más antiguas
init-sessions-cost = solo si la base de datos no cabe

init-in-all = en total, con una reserva

init-held-back = Esto es lo que ocurrirá cuando las reglas de contenido dejen de estar en suspenso.
init-deletes-none = Por ahora no hay que quitar ninguna sesión.
init-deletes-some = La primera pasada quita { $count } de tus { $total } sesiones, con sus subagentes; la más reciente de ellas se usó el { $date }.
init-events-are-blocked =
    También se bloquean los nuevos eventos redundantes. No se pierde ningún mensaje, pero una sesión que envíes a un
    espacio de trabajo remoto llegará vacía.
init-resume-unchanged = Cada sesión que se conserva se reanuda igual que antes.
init-last-day-stays = Los archivos del último día se conservan, aunque superen un límite.
init-still-over = Tras la primera pasada, la carpeta personal aún ocupará unos { $size }, más que el presupuesto.
init-archive-inside =
    Lo que se quita de una conversación va al archivo histórico, de donde `restore` lo recupera. Cuando este se llena,
    lo más antiguo sale de él y se pierde para siempre. En otro disco no necesita límite.
init-archive-outside =
    Lo que se quita de una conversación va al archivo histórico de { $folder }, de donde `restore` lo recupera. Queda
    fuera del presupuesto y no tiene límite de tamaño.
init-archive-outside-limited =
    Lo que se quita de una conversación va al archivo histórico de { $folder }, fuera del presupuesto. Por encima de
    { $limit }, lo más antiguo sale de él y se pierde para siempre.
init-archive-off = Desactivaste el archivo histórico, así que lo que se quita de una conversación se pierde para siempre.
init-archive-overflows =
    lo que se quita ahora no cabe en el archivo histórico: en la segunda pasada se pierden para siempre { $size } o más
    .hint = elige un presupuesto mayor, o una carpeta en otro disco con --archive-dir
init-archive-on-same-disk = { $folder } está en el mismo disco que la carpeta personal, así que el archivo histórico puede llenarlo

init-changes = Ya hay una política en { $file }. Solo cambian estas claves:
init-would-write = Se escribiría { $file }:
init-question =
    { $exists ->
        [yes] ¿Cambiar esta política?
       *[no] ¿Escribir esta política?
    }
init-choices = Para probar otro presupuesto, escribe un tamaño, como 5GB. Para mover el archivo histórico, una carpeta.
init-prompt = [s/N/tamaño/carpeta]
init-not-understood = Responde s, n, un tamaño como 5GB o una ruta completa como /mnt/archivo.
init-declined = No se escribió nada.
init-written = Se escribió { $file }
init-unchanged = { $file } ya tiene esta política.
init-next-schedule = Todavía no se ha eliminado nada; `clean` hace una pasada ahora. Para que se haga una cada día:
init-next-compose =
    Todavía no se ha eliminado nada. Ahora, añade este servicio a tu archivo de compose. Hace una pasada al arrancar, y
    luego cada seis horas:
init-next-sidecar =
    Todavía no se ha eliminado nada. El servicio de limpieza de tu archivo de compose seguirá esta política desde su
    próxima pasada. Si OpenCode funciona durante semanas, añade también este servicio, que hace una pasada cada seis horas:
init-same-mount = móntala donde la tiene el contenedor de OpenCode
init-same-mounts = el servicio que tiene los montajes de esta carpeta

init-no-terminal = no se escribió nada: no hay terminal en la que preguntar, así que añade --yes
init-has-policy = ya hay una política en { $file }, y --yes no la cambia
    .hint = ejecuta `init` en una terminal sin --yes, o aparta ese archivo
init-mend-first = no se escribió nada, porque un archivo de política solo se entiende en parte
    .hint = corrígelo y vuelve a ejecutar `init`
init-survey-failed = no se escribió nada, porque no se pudo medir la carpeta personal
    .hint = `doctor` dice qué falla
init-database-is-unread =
    no se escribió nada, porque no se puede mostrar lo que un presupuesto quita de una base de datos bloqueada
    .hint = detén OpenCode y vuelve a ejecutar `init`
init-no-home = no hay carpeta personal en la que guardar una política
    .hint = indica un archivo con --policy
init-would-vanish = { $file } desaparecería con este contenedor, así que no se escribió nada
    .hint = indica un archivo en un volumen, como en `--policy { $instead }`
init-path-of-other-user = una política en la carpeta personal de otro usuario no puede nombrar carpetas externas, como { $folder }
    .hint = ejecuta `init` como ese usuario, o indica con --policy un archivo fuera de esa carpeta
init-no-folder = { $path } no es una carpeta, así que el archivo histórico no puede ir ahí
init-file-changed = { $file } cambió mientras tanto, así que no se escribió nada
    .hint = vuelve a ejecutar `init`
init-not-read-back = { $file } no se lee igual que se escribió

init-file-heading = Escrito por `opencode-janitor init`. Cada clave es una opción de `clean`.
init-file-budget = por encima, cada pasada avisa; `init` lo reparte
init-file-events = no guardar eventos redundantes
init-file-caches = eliminar las cachés de descargas
init-file-drop-imported = archivar las copias de antes de actualizar
init-file-max-diff-size = archivar copias de archivos y diffs mayores
init-file-trim-compacted = archivar el historial ya compactado
init-file-max-size = por encima, archivar las sesiones más antiguas
init-file-keep-newer-than = pero ninguna usada en este tiempo
init-file-snapshots = "enable" conserva Deshacer para los archivos
init-file-snapshot-max-size = primero, las de los proyectos menos activos
init-file-oldest-first = primero, los archivos más antiguos
init-file-archive-max-size = lo que sale del archivo se pierde para siempre
