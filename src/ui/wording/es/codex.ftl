## These name a kind of file.

codex-clipboard-image = imagen del portapapeles
codex-staging-clone = clon provisional
codex-marketplace-backup = copia de seguridad de un marketplace

## These follow the path of a folder.

codex-may-hold-uncommitted-work = puede contener trabajo sin commit
codex-holds-plugins = contiene plugins instalados
codex-holds-marketplace = contiene un marketplace instalado
codex-is-bundled-marketplace = es el marketplace que viene con Codex
codex-holds-generated-images = contiene imágenes a las que remiten los hilos
codex-holds-memories = contiene lo que Codex ha aprendido

## These follow "every backup of a marketplace stays".

codex-config-is-empty = config.toml está vacío, y alguna puede ser la única copia
codex-config-is-missing = falta config.toml, y alguna puede ser la única copia
codex-marketplace-is-missing = la carpeta { $folder } falta o está vacía, y alguna puede ser su única copia
    .hint = deja que Codex lo descargue de nuevo, o elimina ese marketplace

## These say why a change to a thread has to wait.

codex-thread-is-open = Codex tiene abierto el hilo
codex-may-run-unseen =
    Codex puede estar en ejecución al otro lado de esta carpeta compartida; detenlo y, si el mensaje persiste, usa
    --assume-stopped
codex-running-without-thread-locks = Codex está en ejecución, y esta versión suya no bloquea sus hilos
codex-running-and-open-files-unknown = Codex está en ejecución, y no se puede saber qué rollouts tiene abiertos
codex-active-in-last-day-on-untrusted-mount =
    ha tenido actividad en el último día, y los bloqueos no son fiables en este montaje

## These say why a thread is not deleted or changed.

codex-has-fork = una bifurcación depende de este hilo
codex-fork-would-not-resume = el hilo { $fork } depende de su rollout, y no se podría reanudar
    .hint = `show` lee el hilo entero, incluidas las partes archivadas; o elimina antes aquel hilo
codex-pins-unknown = no se sabe qué hilos están fijados
codex-forks-unknown = no se puede saber qué hilos tienen bifurcaciones
codex-folder-is-link = { $folder } es un enlace, que no se sigue, así que no se toca ningún rollout
codex-decompression-failed = no se puede descomprimir ({ $error })

## These say why a thread is not trimmed.

codex-is-base-of-fork-or-revert = una bifurcación o una reversión depende de este hilo
codex-inherits-parent-context = empieza con una copia del contexto de su hilo principal
codex-turn-start-unknown = no indica dónde empezó un turno del usuario antes de su última compactación
codex-rolled-back = se ha revertido, así que al reanudar se lee entero
codex-compaction-lacks-history = a su última compactación le falta el historial desde el que se reanuda
codex-old-release-cannot-index-gaps =
    en esta carpeta personal trabaja un Codex anterior a 0.177, que quizá no muestre los turnos de un hilo recortado
codex-unknown-index = Codex tiene un índice que esta versión no conoce
codex-databases-not-found = Codex guarda sus bases de datos en una carpeta que no se encuentra aquí

## These say why rollouts are not compressed.

codex-cold-rollouts-not-compressed =
    { $count ->
        [one] no se comprime { $count } rollout inactivo de { $size }: { $obstacle }
       *[other] no se comprimen { $count } rollouts inactivos de { $size }: { $obstacle }
    }
codex-release-too-old-for-compression =
    Codex { $version } inició un hilo en los últimos 30 días de uso, y los hilos comprimidos solo se leen a partir de
    0.140
codex-release-unknown-for-compression =
    no se sabe qué Codex trabaja en esta carpeta personal, y los hilos comprimidos solo se leen a partir de 0.140
codex-no-longer-worth-compressing = ya no vale la pena comprimirlo
codex-state-database-not-found = Codex tiene una base de datos de estado, pero no se encuentra en { $folder }
    .hint = monta la carpeta que la contiene en la ruta que usa Codex
codex-database-unreadable = no se puede leer { $path }
codex-database-corrupt = no se puede leer { $path }
    .hint =
        detén Codex y aparta ese archivo junto con su -wal y su -shm; Codex lo crea de nuevo y conserva todos los
        rollouts, pero una base de datos de estado nueva no tiene hilos fijados
codex-no-state-database-for-restore =
    el rollout se ha restaurado, pero Codex no tiene aquí una base de datos de estado donde anotar su nombre y si está
    fijado
    .hint = inicia Codex una vez y vuelve a restaurarlo
codex-base-is-gone-or-changed = su historial empieza en el hilo { $base }, que ya no existe o ha cambiado
    .hint = restaura antes ese hilo
codex-is-fork = es una bifurcación, y sus mensajes anteriores son los de { $base }
codex-cannot-be-decompressed = no se puede descomprimir
codex-not-aregular-file = no es un archivo normal
codex-no-session-meta = su primera línea no es un session_meta
codex-unknown-history-mode = esta versión no conoce su history_mode
