opencode-install-no-data = no se han encontrado datos de OpenCode en { $looked_in }
opencode-install-no-database-to-restore-into = no existe la base de datos { $source }
    .hint = inicia { $agent } una vez para crearla, o indícala con --db
opencode-install-wal-without-database = { $wal } es el WAL de una base de datos que no está aquí
opencode-install-sessions-may-be-hidden = { $place } es un enlace o un montaje, y puede ocultar sesiones
opencode-install-file-unreadable = no se sabe qué sesiones están fijadas
    .hint = fija una sesión en { $agent }, que así reescribe ese archivo, o elimínalo
opencode-install-named-folder-missing =
    no se ve qué sesiones están fijadas, porque --state-dir { $folder } no es una carpeta
    .hint = comprueba que la carpeta de estado de { $agent } esté montada ahí
opencode-install-named-folder-is-another =
    no se ve qué sesiones están fijadas, porque --state-dir { $folder } no contiene el estado de { $title }
    .hint = indica la carpeta que para { $title } es .local/state/{ $name }
opencode-install-state-folder-not-mounted =
    no se ve qué sesiones están fijadas, porque los datos de { $title } están aquí sin su carpeta de estado
    .hint =
        { $is_fork ->
            [yes] monta un volumen en .local/state/{ $name }, para { $title } y para opencode-janitor
           *[no] monta un volumen en .local/state/{ $name }, para { $title } y para opencode-janitor, o indica esa
                carpeta con --state-dir
        }
opencode-install-tool-output = salida de herramientas
opencode-install-download-cache = caché de descargas
opencode-install-leaked-library = biblioteca abandonada
opencode-install-worktrees = puede contener trabajo sin commit
opencode-install-repositories = contiene repositorios a los que remiten las sesiones
opencode-install-tools = contiene herramientas que no se pueden volver a descargar sin conexión
opencode-install-settings = contiene tus ajustes y sus plugins
opencode-install-packages = contiene paquetes que no se pueden volver a descargar sin conexión
opencode-install-unnamed-database = { $shown } es una base de datos de OpenCode de { $size }, y no se toca
opencode-install-clean-by-flag = para limpiarla también, añade --db { $path }
opencode-install-clean-by-variable = para limpiarla también, define { $name }={ $path } y omite --home
opencode-install-is-data-folder =
    esta es la carpeta de datos de OpenCode: indícala con --data-dir, o monta la carpeta personal que contiene .local
opencode-install-is-local-share = esto es .local/share: monta la carpeta personal, dos niveles más arriba
opencode-install-is-local = esto es .local: monta la carpeta personal, un nivel más arriba
opencode-install-is-config-or-project =
    esta es la carpeta de configuración de OpenCode o un proyecto: monta la carpeta personal
opencode-install-home-is-below = la carpeta personal está un nivel más abajo: usa --home { $home }
opencode-install-before-first-start =
    es normal si OpenCode aún no se ha iniciado nunca; si no, monta la carpeta que contiene .local/share/opencode

opencode-install-superseded-package = paquete ya sustituido
opencode-install-unfinished-install = instalación inacabada de un paquete
opencode-install-java-index = índice de un servidor de lenguaje de Java
opencode-install-extension-tasks = contiene las tareas de la extensión, que puedes eliminar desde su historial
