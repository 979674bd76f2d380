system-dead-link = { $link } es un enlace a { $target }, que no existe
    .hint = monta en esa ruta el volumen que lo contiene; no se ha creado nada en su lugar
system-home-is-no-folder = la carpeta personal indicada, { $home }, no es una carpeta
    .hint = comprueba la ruta, y que la carpeta personal del agente esté montada ahí
system-no-home = no hay carpeta personal en la que trabajar: la variable { $variable } no está definida
    .hint = indica la carpeta personal del agente con --home
system-locks-are-unsupported =
    su sistema de archivos no admite bloqueos, como ocurre con SMB y algunos volúmenes NFS, así que no se ha cambiado nada
    .hint = ejecútalo en la máquina que tiene el disco, o guarda las carpetas del agente en un disco local
system-database-has-no-locks =
    el sistema de archivos de { $path } no admite bloqueos, así que el agente se considera en ejecución, lo esté o no
    .hint = ejecútalo en la máquina que tiene el disco, o guarda la base de datos en un disco local
system-waiting-for-home-lock = esperando a que termine otro opencode-janitor
system-would-vanish-with-container =
    { $saved ->
        [archive] { $destination } está en el disco del propio contenedor, así que el archivo histórico desaparecería
            con él
        [backup] { $destination } está en el disco del propio contenedor, así que la copia de seguridad desaparecería
            con él
        [database] { $destination } está en el disco del propio contenedor, así que la copia de la base de datos actual
            desaparecería con él
        [export] { $destination } está en el disco del propio contenedor, así que la exportación desaparecería con él
       *[page] { $destination } está en el disco del propio contenedor, así que la página desaparecería con él
    }
system-would-vanish-with-memory =
    { $saved ->
        [archive] { $destination } está en memoria, así que el archivo histórico desaparecería con ella
        [backup] { $destination } está en memoria, así que la copia de seguridad desaparecería con ella
        [database] { $destination } está en memoria, así que la copia de la base de datos actual desaparecería con ella
        [export] { $destination } está en memoria, así que la exportación desaparecería con ella
       *[page] { $destination } está en memoria, así que la página desaparecería con ella
    }
system-save-archive-elsewhere =
    indica con --archive-dir una carpeta de un disco o volumen persistente, o monta un volumen en { $path }
system-save-backup-elsewhere = indica una carpeta de un disco o volumen persistente, o monta un volumen en { $path }
system-save-before-repair-elsewhere =
    indica con --backup-dir una carpeta de un disco o volumen persistente, o monta un volumen en { $path }
system-save-before-restore-elsewhere = monta un volumen en { $path }
system-save-export-elsewhere =
    escríbela en una carpeta montada, o redirige la salida estándar, que es adonde va sin --output
system-save-page-elsewhere = escríbela en una carpeta montada, o redirige la salida de `--html -`
system-foreign-link = { $link } es un enlace a archivos de otro usuario
    .hint = ejecútalo con el mismo usuario que el agente, o cede el enlace al propietario de esos archivos
system-foreign-path = { $settings_file } menciona { $path }, que es de otro usuario
    .hint = ejecútalo con el mismo usuario que el agente

## These four say why a leftover is not removed, so "it" is that file or folder.

system-holds-archive-or-backup = contiene un archivo histórico o una copia de seguridad
system-partly-unreadable = hay una parte que no se puede leer
system-still-being-written = todavía se está escribiendo
system-changed-since-survey = ha cambiado desde la inspección
system-several-owners = { $home } tiene archivos del usuario { $first_user } y del usuario { $second_user }
    .hint = asígnala con `chown -R` al usuario con el que se ejecuta el agente

## In these two, "it" is the folder that the janitor was about to give to the home's owner.

system-folder-is-taken = pertenece al usuario { $user }
    .hint = apártala o, si es de esta carpeta personal, usa `chown -R`
system-folder-has-foreign-file = contiene { $name }, que no es de opencode-janitor
    .hint = indica una carpeta que sea solo para opencode-janitor
system-cannot-switch-user = no se puede trabajar como el usuario { $user }: { $error }
    .hint = deja que opencode-janitor conserve las capacidades SETUID y SETGID, o ejecútalo como ese usuario con --home
system-unreachable = el usuario { $user }, propietario de la carpeta personal, no puede acceder a { $path }
    .hint = permite a los usuarios atravesar { $closed_folder }, por ejemplo con `chmod go+x`
system-grant-access = da al usuario { $this_user } acceso a ese archivo
system-change-mode = { $path } es de este usuario, pero sus permisos lo impiden: usa `chmod u+rwX`
system-run-as-owner =
    { $path } pertenece a { $user }:{ $group }, y este es el usuario { $this_user }: ejecútalo como el propietario, con
    `user: "{ $user }:{ $group }"` o `--user { $user }:{ $group }`
system-change-owner =
    { $path } pertenece a { $user }:{ $group }, y este es el usuario { $this_user }; la carpeta personal tiene varios
    propietarios, así que asígnala con `chown -R` al usuario con el que se ejecuta el agente
system-inspect-access-list =
    ejecútalo con el mismo usuario que el agente; `icacls ARCHIVO` muestra quién puede usar un archivo
system-perhaps-out-of-memory = terminó por la señal { $signal }, quizá por falta de memoria
system-killed = terminó por la señal { $signal }
system-crashed = se cerró inesperadamente
system-crashed-with-status = se cerró inesperadamente con el estado { $status }
